sources = files(
  'data_section.cpp',
  'design_section.cpp',
  'discrete_section.cpp',
  'equations.cpp',
  'expression.cpp',
  'functions.cpp',
  'model_file.cpp',
  'names.cpp',
  'notes.cpp',
  'proposals.cpp',
  'rules.cpp',
  'setting.cpp',
  'stages.cpp',
  'usage.cpp',
  'writing.cpp',
)
layers += {'name': 'spec', 'sources': sources, 'dependencies': [boost, json, toml], 'is_hot': false}
