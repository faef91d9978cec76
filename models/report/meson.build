sources = files(
  'axis.cpp',
  'chart.cpp',
  'comparison_report.cpp',
  'curves.cpp',
  'diagram.cpp',
  'errors.cpp',
  'html.cpp',
  'outline.cpp',
  'page.cpp',
  'placement.cpp',
  'readings.cpp',
  'report.cpp',
  'response.cpp',
  'study_report.cpp',
  'text.cpp',
  'thinning.cpp',
)
layers += {'name': 'report', 'sources': sources, 'dependencies': [boost, json], 'is_hot': false}
