sources += files(
  'holding_out.cpp',
  'invert.cpp',
  'no_go.cpp',
  'outcomes.cpp',
  'proposals.cpp',
  'quasi_newton.cpp',
  'recipe.cpp',
  'refine.cpp',
  'rules.cpp',
  'space.cpp',
)
