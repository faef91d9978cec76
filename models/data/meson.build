sources = files(
  'cells.cpp',
  'clock.cpp',
  'column.cpp',
  'csv_output.cpp',
  'dates.cpp',
  'group.cpp',
  'holding_out.cpp',
  'labels.cpp',
  'numbers.cpp',
  'readers/csv.cpp',
  'readers/heading.cpp',
  'readers/number_format.cpp',
  'readers/outline.cpp',
  'readers/read.cpp',
  'readers/scanner.cpp',
  'readers/summaries.cpp',
  'rows.cpp',
  'table.cpp',
  'wild_cells.cpp',
)
foreach feature, reader : {'mat': 'mat.cpp', 'sound': 'wav.cpp', 'workbooks': 'xlsx.cpp'}
  if features[feature]
    sources += files('readers' / reader)
  endif
endforeach

matio = []
if features['mat']
  # It is loaded at run time, under the name of the version whose header is compiled in: libmatio.so.N.
  file = run_command('realpath', mat.get_variable('libdir') / 'libmatio.so', check: true).stdout().strip()
  matio = declare_dependency(
    compile_args: '-DWEFT_MATIO_LIBRARY="libmatio.so.@0@"'.format(file.split('.so.')[-1].split('.')[0]),
    dependencies: [mat.partial_dependency(compile_args: true, includes: true), dependency('dl')],
  )
endif
layers += {'name': 'data', 'sources': sources, 'dependencies': [boost, matio, sound, workbooks]}
