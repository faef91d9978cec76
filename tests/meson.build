test_sources = files(
  'docs/architecture.cpp',
  'docs/commands.cpp',
  'docs/cpp.cpp',
  'graph/compile/guards.cpp',
  'graph/compile/passes.cpp',
  'graph/compile/random_graphs.cpp',
  'graph/ir/building.cpp',
  'graph/runtime/cancel.cpp',
  'graph/runtime/executor.cpp',
  'graph/runtime/gpu.cpp',
  'graph/runtime/stand_in.cpp',
  'graph/transform/autodiff.cpp',
  'graph/transform/time.cpp',
  'models/core/predictor.cpp',
  'models/core/simulator.cpp',
  'models/data/odd_files.cpp',
  'models/data/reading.cpp',
  'models/data/tables.cpp',
  'models/examples/distal.cpp',
  'models/examples/hybrid.cpp',
  'models/formats/c_export.cpp',
  'models/formats/released.cpp',
  'models/formats/storage.cpp',
  'models/report/report.cpp',
  'models/spec/model_files.cpp',
  'models/spec/spec.cpp',
  'models/train/equations.cpp',
  'models/train/resume.cpp',
  'models/train/solvers.cpp',
  'models/train/training.cpp',
  'models/workflows/fit/dynamics.cpp',
  'models/workflows/fit/fit.cpp',
  'models/workflows/fit/held_out.cpp',
  'models/workflows/fit/timeline.cpp',
  'models/workflows/invert/inverse.cpp',
  'models/workflows/requests.cpp',
  'models/workflows/search/search.cpp',
  'models/workflows/statistics.cpp',
  'ops/edges.cpp',
  'ops/layers.cpp',
  'ops/table.cpp',
  'shell.cpp',
  'support.cpp',
  'tools/cli.cpp',
  'tools/limits.cpp',
  'tools/predict.cpp',
  'tools/simulators.cpp',
)

if features['onnx']
  test_sources += files(
    'models/formats/onnx/export.cpp',
    'models/formats/onnx/exporters.cpp',
    'models/formats/onnx/files.cpp',
    'models/formats/onnx/import.cpp',
    'models/formats/onnx/nodes.cpp',
  )
endif

doctest = dependency('doctest', version: '>= 2.4')
cases = static_library(
  'cases',
  test_sources,
  cpp_args: [
    '-DWEFT_SOURCE_DIR="@0@"'.format(meson.project_source_root()),
    '-DWEFT_BUILD_DIR="@0@"'.format(meson.project_build_root()),
  ],
  dependencies: [headers, threads, doctest, boost, fmt, json, get_variable('messages', [])],
  override_options: ['optimization=0'],
)
runner = static_library('runner', 'main.cpp', dependencies: doctest, override_options: ['optimization=0'])
# The linker keeps the first copy of each template, which must be the library's optimised one.
tests = executable('weft_tests', link_whole: libraries + [cases, runner], dependencies: threads)
foreach suite : ['graph', 'ops', 'models', 'tools', 'docs']
  test(suite, tests, args: ['--source-file=*tests/@0@/*'.format(suite)], depends: [weft, example], timeout: 600)
endforeach

# Without the option they are only compiled, so that they are linted and stay in step with the library.
foreach name : ['expression', 'table', 'model']
  target = static_library('fuzz_' + name, 'fuzz' / name + '.cpp', dependencies: headers, override_options: ['optimization=1'])
  if get_option('fuzz')
    executable('fuzz_' + name, link_whole: target, link_args: '-fsanitize=fuzzer', dependencies: weft_dep)
  endif
endforeach
