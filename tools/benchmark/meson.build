executable('weft_calls', 'programs/weft_calls.cpp', dependencies: [weft_dep, fmt], build_by_default: false)

fann = dependency('fann', required: false, include_type: 'system')
if fann.found()
  executable(
    'fann_peer',
    'programs/fann_peer.cpp',
    cpp_args: cpp.get_supported_arguments('-march=native'),
    override_options: ['optimization=3'],
    dependencies: fann,
    build_by_default: false,
  )
endif
