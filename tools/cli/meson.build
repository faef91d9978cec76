cli_sources = files(
  'compare.cpp',
  'fit.cpp',
  'main.cpp',
  'model_files.cpp',
  'output.cpp',
  'study.cpp',
  'trained_models.cpp',
)
