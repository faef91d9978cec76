sources = files(
  'plants.cpp',
  'sound.cpp',
)
layers += {'name': 'examples', 'sources': sources, 'dependencies': []}
