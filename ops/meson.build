sources += files(
  'activations.cpp',
  'arithmetic.cpp',
  'custom.cpp',
  'losses.cpp',
  'optimizers.cpp',
  'time.cpp',
  'vectors.cpp',
)
