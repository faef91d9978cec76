sources = files(
  'cancel.cpp',
  'check.cpp',
  'core_ops.cpp',
  'error.cpp',
  'graph.cpp',
  'graphviz.cpp',
  'instruction.cpp',
  'names.cpp',
  'op.cpp',
  'variables.cpp',
  'walk.cpp',
)
layers += {'name': 'ir', 'sources': sources, 'dependencies': [boost]}
