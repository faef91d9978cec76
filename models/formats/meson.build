sources = files(
  'c_export.cpp',
  'graph_json.cpp',
  'weft_file.cpp',
)
layers += {'name': 'formats', 'sources': sources, 'dependencies': [boost, json], 'is_hot': false}
subdir('onnx')
