protoc = find_program('protoc', required: get_option('onnx'))
protobuf = dependency('protobuf-lite', required: get_option('onnx'), include_type: 'system')
schema = get_option('onnx_include') / 'onnx' / 'onnx.proto'
has_onnx = get_option('onnx').require(
  import('fs').is_file(schema) and protoc.found() and protobuf.found(),
  error_message: schema + ' is missing',
).allowed()

if not has_onnx
  sources += files('absent.cpp')
  onnx = []
  subdir_done()
endif

# Known to the build even so, for the linter.
static_library('onnx_absent', 'absent.cpp', dependencies: headers, build_by_default: false)

# Built from the schema, since loading ONNX's library and the whole of protobuf would delay every command.
messages = custom_target(
  input: schema,
  output: ['onnx.pb.cc', 'onnx.pb.h'],
  command: [protoc, '-I', get_option('onnx_include') / 'onnx', '--cpp_out=@OUTDIR@', '@INPUT@'],
)
onnx = declare_dependency(
  sources: messages[1],
  compile_args: ['-isystem', meson.current_build_dir()],
  link_with: static_library('onnx_messages', messages, cpp_args: '-w', dependencies: protobuf),
  dependencies: protobuf,
)
sources += files(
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
