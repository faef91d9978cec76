cli_sources = files(
  'arguments.cpp',
  'compare.cpp',
  'fit.cpp',
  'input.cpp',
  'invert.cpp',
  'main.cpp',
  'model_files.cpp',
  'output.cpp',
  'predict.cpp',
  'run.cpp',
  'show.cpp',
  'study.cpp',
)
