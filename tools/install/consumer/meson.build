project('consumer', 'cpp', default_options: ['cpp_std=c++20'])

# An installed Weft or, with subprojects/weft.wrap, one from git.
executable('grain_size', 'grain_size.cpp', dependencies: dependency('weft'))
