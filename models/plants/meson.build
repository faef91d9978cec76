sources += files(
  'builtin.cpp',
  'plant.cpp',
  'process.cpp',
  'simulator.cpp',
)
