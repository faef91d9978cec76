sources = files(
  'activations.cpp',
  'arithmetic.cpp',
  'custom.cpp',
  'discrete.cpp',
  'layers.cpp',
  'losses.cpp',
  'net.cpp',
  'optimizers.cpp',
  'time.cpp',
  'vectors.cpp',
)
layers += {'name': 'ops', 'sources': sources, 'dependencies': []}
