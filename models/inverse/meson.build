sources += files(
  'invert.cpp',
  'outcomes.cpp',
  'proposals.cpp',
  'quasi_newton.cpp',
  'recipe.cpp',
  'refine.cpp',
  'rules.cpp',
  'space.cpp',
)
