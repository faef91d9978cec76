sources += files(
  'builtin.cpp',
  'copy.cpp',
  'plant.cpp',
  'pool.cpp',
  'process.cpp',
  'simulator.cpp',
)
