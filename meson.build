project(
  'weft',
  'cpp',
  version: '0.1.0',
  meson_version: '>= 1.0.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'optimization=2', 'warning_level=3'],
)

cpp = meson.get_compiler('cpp')
# Designated initialisers leave fields at their defaults on purpose.
add_project_arguments(
  cpp.get_supported_arguments('-Wshadow', '-Wconversion', '-Wno-missing-field-initializers'),
  language: 'cpp',
)

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'cpp')
endif

# Meson's own LLVM lookup knows only the versions that existed when it was released.
llvm_config = find_program('llvm-config-19', 'llvm-config-18', 'llvm-config-17', 'llvm-config-16', 'llvm-config', version: '>= 16')
llvm_components = ['orcjit', 'native', 'nvptx', 'irreader', 'passes']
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
sound = dependency('sndfile')
workbooks = [dependency('libzip'), dependency('pugixml')]
# Meson's own lookup refuses versions of OpenMP that are newer than itself.
threads = [dependency('threads'), declare_dependency(compile_args: '-fopenmp', link_args: '-fopenmp')]
mpi = dependency('mpi-c', 'ompi-c', 'mpich', required: get_option('mpi'), include_type: 'system')
if mpi.found()
  mpi = declare_dependency(dependencies: mpi, compile_args: ['-DWEFT_WITH_MPI', '-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX'])
endif

# The sources include each other as users do, under weft/. Links in the build folder give them those names.
include_root = meson.current_build_dir() / 'include'
run_command('mkdir', '-p', include_root / 'weft', check: true)
foreach path : ['graph', 'ops', 'models', 'models/weft.hpp']
  link = include_root / 'weft' / path.split('/')[-1]
  run_command('ln', '-sfn', meson.current_source_dir() / path, link, check: true)
endforeach
headers = declare_dependency(compile_args: ['-I' + include_root])

version = '-DWEFT_VERSION="@0@"'.format(meson.project_version())
sources = []
subdir('graph')
subdir('ops')
subdir('models')

libweft = static_library(
  'weft',
  sources,
  cpp_args: ['-DWEFT_BUILDING_LIBRARY', version],
  dependencies: [headers, boost, eigen, fmt, json, llvm, matio, mpi, onnx, sound, threads, toml, workbooks, zlib],
)
# Linked whole, because ops register themselves.
weft_dep = declare_dependency(link_whole: libweft, dependencies: [headers, threads])
meson.override_dependency('weft', weft_dep)

if meson.is_subproject()
  subdir_done()
endif

subdir('tools')
weft = executable(
  'weft',
  cli_sources,
  cpp_args: version,
  dependencies: [weft_dep, dependency('CLI11', version: '>= 2.1', include_type: 'system'), boost, fmt, json],
  install: true,
)
subdir('tools/install')

if get_option('tests')
  example = executable('grain_size', 'models/examples/grain_size.cpp', dependencies: weft_dep)
  subdir('tests')
endif
