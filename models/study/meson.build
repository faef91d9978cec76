sources += files(
  'compare.cpp',
  'jobs.cpp',
  'measures.cpp',
  'ranks.cpp',
  'search.cpp',
  'statistics.cpp',
  'study.cpp',
)
