sources = files(
  'archive.cpp',
  'decode.cpp',
  'files.cpp',
  'json.cpp',
  'ledger.cpp',
  'path_lock.cpp',
  'process.cpp',
  'safetensors.cpp',
)
layers += {'name': 'io', 'sources': sources, 'dependencies': [boost, json, zlib], 'is_hot': false}
