sources = files(
  'device/cuda.cpp',
  'device/device.cpp',
  'device/kernel.cpp',
  'device/offload.cpp',
  'dump.cpp',
  'evaluate.cpp',
  'executor.cpp',
  'interpreter.cpp',
  'jit.cpp',
  'native.cpp',
  'parallel.cpp',
)
layers += {'name': 'runtime', 'sources': sources, 'dependencies': [llvm, threads]}
