test_sources = files(
  'graph/autodiff.cpp',
  'graph/building.cpp',
  'graph/executor.cpp',
  'graph/gpu.cpp',
  'graph/guards.cpp',
  'graph/random_graphs.cpp',
  'graph/stand_in.cpp',
  'graph/time.cpp',
  'main.cpp',
  'models/c_export.cpp',
  'models/distal.cpp',
  'models/dynamics.cpp',
  'models/equations.cpp',
  'models/fit.cpp',
  'models/held_out.cpp',
  'models/hybrid.cpp',
  'models/inverse.cpp',
  'models/layers.cpp',
  'models/manual.cpp',
  'models/model_files.cpp',
  'models/odd_files.cpp',
  'models/predictor.cpp',
  'models/reading.cpp',
  'models/report.cpp',
  'models/resume.cpp',
  'models/search.cpp',
  'models/simulator.cpp',
  'models/solvers.cpp',
  'models/statistics.cpp',
  'models/storage.cpp',
  'models/tables.cpp',
  'models/timeline.cpp',
  'models/training.cpp',
  'ops/edges.cpp',
  'ops/table.cpp',
  'shell.cpp',
  'support.cpp',
  'tools/cli.cpp',
  'tools/limits.cpp',
  'tools/manual.cpp',
  'tools/predict.cpp',
  'tools/simulators.cpp',
)

if has_onnx
  test_sources += files(
    'models/onnx_export.cpp',
    'models/onnx_exporters.cpp',
    'models/onnx_files.cpp',
    'models/onnx_import.cpp',
    'models/onnx_nodes.cpp',
  )
endif

tests = executable(
  'weft_tests',
  test_sources,
  cpp_args: [
    '-DWEFT_SOURCE_DIR="@0@"'.format(meson.project_source_root()),
    '-DWEFT_BUILD_DIR="@0@"'.format(meson.project_build_root()),
  ],
  dependencies: [weft_dep, dependency('doctest', version: '>= 2.4'), boost, fmt, json, onnx],
  override_options: ['optimization=1'],
)
foreach suite : ['graph', 'ops', 'models', 'tools']
  test(suite, tests, args: ['--source-file=*tests/@0@/*'.format(suite)], depends: [weft, example], timeout: 600)
endforeach

# Without the option they are only compiled, so that they are linted and stay in step with the library.
foreach name : ['expression', 'table', 'model']
  target = static_library('fuzz_' + name, 'fuzz' / name + '.cpp', dependencies: headers, override_options: ['optimization=1'])
  if get_option('fuzz')
    executable('fuzz_' + name, link_whole: target, link_args: '-fsanitize=fuzzer', dependencies: weft_dep)
  endif
endforeach
