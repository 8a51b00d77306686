# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the root of the source tree.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Debian 12's names. cmake/dependencies.cmake finds the libraries.
readonly build_packages=(
  g++ cmake ninja-build ccache pkg-config
  libsystemc-dev libeigen3-dev libyaml-cpp-dev libfmt-dev nlohmann-json3-dev libcli11-dev
  libhwy-dev libprotobuf-dev libonnx-dev libcsv-dev libinih-dev libxxhash-dev libjs-chart.js
  libflatbuffers-dev
  libgtest-dev libgmock-dev libbenchmark-dev librapidcheck-dev libonnx-testdata
)

# The one that sees Debian's python3-* packages, whichever comes first on PATH.
# shellcheck disable=SC2034  # The scripts use it.
readonly debian_python=/usr/bin/python3

# Paths relative to the tree let one checkout reuse what another compiled.
export CCACHE_BASEDIR=$PWD

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of the named packages that are missing. Without apt it does nothing, and CMake
# names the libraries that it cannot find.
install_missing() {
  command -v apt-get >/dev/null || return 0
  local package missing=()
  for package in "$@"; do
    if [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing ${missing[*]}" >&2
  as_root apt-get update
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install --yes --no-install-recommends "${missing[@]}"
}

# install_from_conda FOLDER PACKAGE...: for the tools that Debian 12 lacks. It keeps a folder that
# holds them already.
install_from_conda() {
  [[ ! -e $1/installed ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "This needs ${*:2} from conda-forge. Install micromamba, and put it on PATH." >&2
    return 2
  fi
  echo "Installing ${*:2}" >&2
  rm -rf "$1"
  micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}"
  touch "$1/installed"
}

# configure FOLDER [CMAKE_OPTION...]. A folder that is configured already keeps its generator.
configure() {
  install_missing "${build_packages[@]}"
  CMAKE_GENERATOR=Ninja cmake -S . -B "$@" --log-level=WARNING
}

# configure_with_tests FOLDER [CMAKE_OPTION...]: with those of the RTL too.
configure_with_tests() {
  install_missing verilator
  configure "$1" -DSTRIDESIM_TESTS=ON -DSTRIDESIM_RTL=ON "${@:2}"
}

# configure_with_clang FOLDER [CMAKE_OPTION...]: for the sanitizers and the fuzzers.
configure_with_clang() {
  install_missing clang libclang-rt-dev
  configure "$@" -DCMAKE_CXX_COMPILER=clang++
}

# build FOLDER [BUILD_OPTION...]
build() {
  cmake --build "$@" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}

# run_tests FOLDER [CTEST_OPTION...]
run_tests() {
  ctest --test-dir "$@" --parallel "$(nproc)" --output-on-failure --no-tests=error
}
