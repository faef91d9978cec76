if not features['onnx']
  layers += {'name': 'onnx', 'sources': files('absent.cpp'), 'dependencies': []}
  subdir_done()
endif

# Known to the build even so, for the linter.
static_library('onnx_absent', 'absent.cpp', dependencies: headers, build_by_default: false)

# Built from the schema, since loading ONNX's library and the whole of protobuf would delay every command.
generated = custom_target(
  input: onnx_schema,
  output: ['onnx.pb.cc', 'onnx.pb.h'],
  command: [protoc, '-I', get_option('onnx_include') / 'onnx', '--cpp_out=@OUTDIR@', '@INPUT@'],
)
messages = declare_dependency(
  sources: generated[1],
  compile_args: ['-isystem', meson.current_build_dir()],
  link_with: static_library(
    'onnx_messages',
    generated,
    cpp_args: '-w',
    dependencies: protobuf,
    override_options: ['optimization=1', 'unity=off'],
  ),
  dependencies: protobuf,
)

sources = files(
  'columns.cpp',
  'decode.cpp',
  'elementwise_ops.cpp',
  'encode.cpp',
  'error_function.cpp',
  'export.cpp',
  'import.cpp',
  'importer.cpp',
  'layer_ops.cpp',
  'layout.cpp',
  'loop.cpp',
  'ml_ops.cpp',
  'rearrange.cpp',
  'recurrent_ops.cpp',
  'scan.cpp',
  'selection_ops.cpp',
  'shape_ops.cpp',
  'statistics.cpp',
  'translator.cpp',
)
layers += {'name': 'onnx', 'sources': sources, 'dependencies': [boost, json, messages], 'is_hot': false}
