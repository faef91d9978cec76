sources = files(
  'autodiff.cpp',
  'derivatives.cpp',
  'members.cpp',
  'rewrite.cpp',
  'simplify.cpp',
  'tangent.cpp',
  'unroll.cpp',
)
layers += {'name': 'transform', 'sources': sources, 'dependencies': []}
