sources += files(
  'cells.cpp',
  'column.cpp',
  'csv.cpp',
  'csv_output.cpp',
  'decode.cpp',
  'files.cpp',
  'group.cpp',
  'heading.cpp',
  'labels.cpp',
  'ledger.cpp',
  'number_format.cpp',
  'numbers.cpp',
  'outline.cpp',
  'path_lock.cpp',
  'read.cpp',
  'rows.cpp',
  'scanner.cpp',
  'summaries.cpp',
  'table.cpp',
  'wav.cpp',
  'xlsx.cpp',
)

matio = dependency('matio', version: '>= 1.5.20', required: get_option('mat'), include_type: 'system')
if matio.found()
  # It is loaded at run time, under the name of the version whose header is compiled in: libmatio.so.N.
  file = run_command('realpath', matio.get_variable('libdir') / 'libmatio.so', check: true).stdout().strip()
  soname = 'libmatio.so.' + file.split('.so.')[-1].split('.')[0]
  matio = declare_dependency(
    compile_args: '-DWEFT_MATIO_LIBRARY="@0@"'.format(soname),
    dependencies: [matio.partial_dependency(compile_args: true, includes: true), dependency('dl')],
  )
  sources += files('mat.cpp')
  # Known to the build even so, for the linter.
  static_library('mat_absent', 'mat_absent.cpp', dependencies: headers, build_by_default: false)
else
  sources += files('mat_absent.cpp')
endif
