# Shared by the scripts that install and build. All that it prints goes to standard error.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
meson_options=()

build_packages=(g++ mold meson ninja-build pkg-config llvm-19-dev libzstd-dev zlib1g-dev libboost-graph-dev libfmt-dev doctest-dev
  libtomlplusplus-dev nlohmann-json3-dev libcli11-dev libeigen3-dev libsndfile1-dev libzip-dev libpugixml-dev
  libonnx-dev libprotobuf-dev protobuf-compiler libopenmpi-dev libmatio-dev)

is_debian_12() { grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release; }

# Installs those of the named Debian packages that are missing. Other systems are left alone.
install_packages() {
  is_debian_12 || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing with apt-get: ${missing[*]}"
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
} >&2 </dev/null

# Turns to a build by clang under the sanitizers of kind $1, `address`, `thread` or `fuzz`. Archer, which needs LLVM's OpenMP
# runtime, tells ThreadSanitizer of the barriers.
use_sanitizers() {
  install_packages clang-19 libclang-rt-19-dev libomp-19-dev
  export CXX=clang++-19 UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1
  export TSAN_OPTIONS=halt_on_error=1:ignore_noninstrumented_modules=1
  build=$root/build/$1
  meson_options=(-Doptimization=1 -Db_lundef=false -Dmpi=disabled -Dwarning_level=0)
  case $1 in
    address) meson_options+=("-Db_sanitize=address,undefined") ;;
    fuzz) meson_options+=("-Db_sanitize=address,undefined" -Dfuzz=true) ;;
    thread)
      meson_options+=(-Db_sanitize=thread)
      export OMP_TOOL_LIBRARIES=/usr/lib/llvm-19/lib/libarcher.so
      ;;
  esac
}

# Builds the named targets, or all of them. It is silent if they are up to date.
build_targets() {
  install_packages "${build_packages[@]}"
  local log
  if [ ! -f "$build/build.ninja" ] && ! log=$(meson setup "${meson_options[@]}" "$build" "$root" 2>&1); then
    tail -n 5 <<<"$log"
    echo "Weft needs a C++20 compiler with OpenMP, Meson, Ninja, pkg-config, LLVM 16 or newer, Boost, fmt, doctest,"
    echo "Eigen, toml++, nlohmann-json, CLI11, libsndfile, libzip, pugixml and zlib. Debian calls them: ${build_packages[*]}"
    exit 1
  fi
  if ! ninja -C "$build" -n "$@" | grep 'no work to do' >/dev/null; then
    echo "Building in $build; the first time takes a few minutes."
    ninja -C "$build" -j "$(nproc)" "$@"
  fi
} >&2 </dev/null
