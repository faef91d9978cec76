# What `meson install` gives, beside the command.

root = meson.project_source_root()

# LLVM and protobuf stay hidden inside, so that they cannot clash with a program's own.
installed_library = shared_library(
  'weft',
  link_whole: libraries,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'symbols.map',
  link_depends: 'symbols.map',
  version: meson.project_version(),
  soversion: '.'.join(meson.project_version().split('.')[0], meson.project_version().split('.')[1]),
  install: true,
)
import('pkgconfig').generate(
  name: 'weft',
  description: 'Dataflow-graph autodiff for small networks, compiled to native code',
  libraries: ['-L${libdir}', '-lweft'],
)

install_headers(root / 'models/weft.hpp', subdir: 'weft')
foreach header : run_command('public_headers', root, check: true).stdout().split()
  install_headers(root / header, subdir: 'weft' / import('fs').parent(header))
endforeach

install_subdir(root / 'models/examples', install_dir: get_option('datadir') / 'weft')
install_subdir(root / 'docs', install_dir: get_option('datadir') / 'doc/weft')
install_data(root / 'README.md', root / 'CHANGELOG.md', install_dir: get_option('datadir') / 'doc/weft')
custom_target(
  output: 'weft.1',
  command: [find_program('manual_page'), weft],
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
)
