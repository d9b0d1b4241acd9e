# shellcheck shell=bash
# The Debian 12 packages that Graft's scripts need, and how they install them and build.

# shellcheck disable=SC2034  # The scripts that source this file choose among the lists.
{
  build_packages=(
    make ninja-build
    libboost-program-options-dev libdlpack-dev libfmt-dev libhwy-dev nlohmann-json3-dev zlib1g-dev
    libprotozero-dev
  )
  data_packages=(dataset-fashion-mnist)
  test_packages=(
    catch2 ccache clang-22 dpkg-dev file git libopenblas-dev pkgconf
    libopenmpi-dev openmpi-bin
    libonnx-testdata libpng-dev libstb-dev
    libclblast-dev ocl-icd-opencl-dev oclgrind pocl-opencl-icd
  )
  sanitizer_packages=(libclang-rt-22-dev llvm-22)
  lint_packages=(clang-format-22 clang-tidy-22 clang-tools-22 jq python3-venv shellcheck)
}

# Installs whichever of its arguments are missing, and says which.
install_missing() {
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "There is no apt here, so nothing is installed. If the build fails, install your" \
      "system's equivalents of these Debian packages: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    if ! dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
      grep -qx installed; then
      missing+=("$package")
    fi
  done
  if ((${#missing[@]} == 0)); then
    return
  fi

  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing, and there is no sudo. As root, run:" >&2
      echo "  apt-get update && apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo "${as_root[@]}")
  fi
  echo "Installing: ${missing[*]}" >&2
  # One stale source in the machine's list must not stop an install from the others.
  "${as_root[@]}" apt-get update -qq >&2 || true
  "${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2
}

# The top of the source tree.
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

# configure PRESET [CMAKE_OPTION...] sets up build/. An existing tree keeps its generator.
configure() {
  CMAKE_GENERATOR=Ninja cmake -S "$root" --preset "$@"
}

# build_in FOLDER TARGET... builds in that folder of build/.
build_in() {
  # Relative paths let ccache serve a clone in another folder. Precompiled headers need the rest.
  CCACHE_BASEDIR=$root CCACHE_SLOPPINESS=pch_defines,time_macros \
    cmake --build "$root/build/$1" --parallel "$(nproc)" --target "${@:2}"
}

# build TARGET...
build() {
  build_in . "$@"
}

# test_in FOLDER [CTEST_OPTION...]
test_in() {
  # The caller's own settings must not change what is tested.
  env -u GRAFT_BACKENDS -u GRAFT_CONFIG -u GRAFT_PLUGIN_PATH -u GRAFT_THREADS \
    ctest --test-dir "$root/build/$1" --parallel "$(nproc)" --timeout 900 \
    --output-on-failure --no-tests=error "${@:2}"
}
