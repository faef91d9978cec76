sources = files(
  'data.cpp',
  'design.cpp',
  'discrete_action.cpp',
  'equations.cpp',
  'expression.cpp',
  'functions.cpp',
  'model_file.cpp',
  'names.cpp',
  'proposals.cpp',
  'rules.cpp',
  'setting.cpp',
  'stages.cpp',
  'text.cpp',
  'toml_reader.cpp',
  'toml_writer.cpp',
  'usage.cpp',
)
layers += {'name': 'spec', 'sources': sources, 'dependencies': [boost, json, toml], 'is_hot': false}
