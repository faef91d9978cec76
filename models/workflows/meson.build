sources = files(
  'compare.cpp',
  'drawing.cpp',
  'export.cpp',
  'fit/fit.cpp',
  'fit/leaks.cpp',
  'fit/recipe.cpp',
  'fit/sequence.cpp',
  'fit/survey.cpp',
  'invert/holding_out.cpp',
  'invert/invert.cpp',
  'invert/no_go.cpp',
  'invert/recipe.cpp',
  'invert/refine.cpp',
  'search/jobs.cpp',
  'search/measures.cpp',
  'search/search.cpp',
  'search/study.cpp',
  'statistics.cpp',
  'train.cpp',
  'use.cpp',
)
# gcc takes the empty fields of a spec's temporaries for uninitialised.
quiet = declare_dependency(compile_args: cpp.get_supported_arguments('-Wno-maybe-uninitialized'))
layers += {'name': 'workflows', 'sources': sources, 'dependencies': [boost, eigen, quiet], 'is_hot': false}
