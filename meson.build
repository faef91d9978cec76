project(
  'weft',
  'cpp',
  version: '0.1.0',
  meson_version: '>= 1.0.0',
  # A few files at a time share their headers and templates, which takes a third as long as one by one.
  default_options: ['cpp_std=c++20', 'buildtype=release', 'optimization=2', 'warning_level=3', 'unity=on', 'unity_size=8'],
)

cpp = meson.get_compiler('cpp')
# Designated initialisers leave fields at their defaults on purpose. In a unity build, gcc takes each source for a
# header, in which a private class would be a mistake.
add_project_arguments(
  cpp.get_supported_arguments('-Wshadow', '-Wconversion', '-Wno-missing-field-initializers', '-Wno-subobject-linkage'),
  cpp.get_supported_arguments('-fno-semantic-interposition', '--param=ggc-min-heapsize=1000000'),
  language: 'cpp',
)

# The usual linker takes several seconds over LLVM.
if not meson.is_subproject() and not get_option('b_lto') and cpp.has_link_argument('-fuse-ld=mold')
  add_project_link_arguments('-fuse-ld=mold', language: 'cpp')
endif

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'cpp')
endif

# Meson's own LLVM lookup knows only the versions that existed when it was released.
llvm_config = find_program('llvm-config-19', 'llvm-config-18', 'llvm-config-17', 'llvm-config-16', 'llvm-config', version: '>= 16')
has_gpu = get_option('gpu').require(
  run_command(llvm_config, '--targets-built', check: true).stdout().contains('NVPTX'),
  error_message: 'this LLVM has no NVPTX target',
).allowed()
llvm_components = ['orcjit', 'native', 'irreader', 'passes'] + (has_gpu ? ['nvptx'] : [])
# Loading the shared LLVM takes longer than many a training run, so link it in where that works.
foreach mode : ['--link-static', '--link-shared']
  libraries = run_command(llvm_config, mode, '--ldflags', '--libs', '--system-libs', llvm_components, check: false)
  llvm_link_args = libraries.stdout().split()
  if libraries.returncode() == 0 and cpp.links('int main() {}', args: llvm_link_args, name: 'LLVM ' + mode)
    break
  endif
endforeach
llvm = declare_dependency(
  compile_args: ['-isystem', run_command(llvm_config, '--includedir', check: true).stdout().strip()],
  link_args: llvm_link_args + ['-Wl,--gc-sections'],
)
boost = dependency('boost', version: '>= 1.74')
eigen = dependency('eigen3', version: '>= 3.4', include_type: 'system')
fmt = dependency('fmt', version: '>= 9')
json = dependency('nlohmann_json', version: '>= 3.11')
toml = dependency('tomlplusplus', version: '>= 3.3')
zlib = dependency('zlib')
# Meson's own lookup refuses versions of OpenMP that are newer than itself.
threads = [dependency('threads'), declare_dependency(compile_args: '-fopenmp', link_args: '-fopenmp')]

sound = dependency('sndfile', required: get_option('sound'))
workbooks = [dependency('libzip', required: get_option('workbooks')), dependency('pugixml', required: get_option('workbooks'))]
mat = dependency('matio', version: '>= 1.5.20', required: get_option('mat'), include_type: 'system')
mpi = dependency('mpi-c', 'ompi-c', 'mpich', required: get_option('mpi'), include_type: 'system')
protoc = find_program('protoc', required: get_option('onnx'))
protobuf = dependency('protobuf-lite', required: get_option('onnx'), include_type: 'system')
onnx_schema = get_option('onnx_include') / 'onnx' / 'onnx.proto'
features = {
  'sound': sound.found(),
  'workbooks': workbooks[0].found() and workbooks[1].found(),
  'mat': mat.found(),
  'onnx': get_option('onnx').require(
    import('fs').is_file(onnx_schema) and protoc.found() and protobuf.found(),
    error_message: onnx_schema + ' is missing',
  ).allowed(),
  'mpi': mpi.found(),
  'gpu': has_gpu,
}
summary(features, section: 'Features', bool_yn: true)
macros = configuration_data()
foreach feature, is_on : features
  macros.set10('WEFT_WITH_' + feature.to_upper(), is_on)
endforeach
configure_file(output: 'weft_features.hpp', configuration: macros)

# The sources include each other as users do, under weft/. Links in the build folder give them those names.
include_root = meson.current_build_dir() / 'include'
run_command('mkdir', '-p', include_root / 'weft', check: true)
foreach path : ['graph', 'ops', 'models', 'models/weft.hpp']
  link = include_root / 'weft' / path.split('/')[-1]
  run_command('ln', '-sfn', meson.current_source_dir() / path, link, check: true)
endforeach
headers = declare_dependency(compile_args: ['-I' + include_root, '-iquote', meson.current_build_dir()])

version = '-DWEFT_VERSION="@0@"'.format(meson.project_version())
layers = []
foreach folder : run_command('tools/layers', '--list', check: true).stdout().split()
  subdir(folder)
endforeach

# Each folder sees only the libraries that it names. Those that no inner loop runs through are optimised less.
libraries = []
foreach layer : layers
  libraries += static_library(
    'weft_' + layer['name'],
    layer['sources'],
    cpp_args: ['-DWEFT_BUILDING_LIBRARY', version],
    dependencies: [headers, fmt, layer['dependencies']],
    override_options: layer.get('is_hot', true) or get_option('optimization') == '0' ? [] : ['optimization=1'],
  )
endforeach
# Linked whole, because ops and plants register themselves.
weft_dep = declare_dependency(link_whole: libraries, dependencies: [headers, threads])
meson.override_dependency('weft', weft_dep)

if meson.is_subproject()
  subdir_done()
endif

subdir('tools')
weft = executable(
  'weft',
  cli_sources,
  cpp_args: [version, '-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX'],
  override_options: ['optimization=1'],
  dependencies: [weft_dep, dependency('CLI11', version: '>= 2.1', include_type: 'system'), boost, fmt, json, mpi],
  install: true,
)
subdir('tools/install')

if get_option('tests')
  example = executable('grain_size', 'models/examples/grain_size.cpp', dependencies: weft_dep)
  subdir('tests')
endif
