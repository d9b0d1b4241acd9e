# shellcheck shell=bash
# What the routes share. Each runs in a new folder outside the checkout, with SOURCE, BUILD and
# LIBDIR from CMakeLists.txt.
set -euo pipefail

scratch=$(realpath "$(mktemp -d)")
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
chmod 755 "$scratch"
cd "$scratch"
export CCACHE_BASEDIR=$scratch CCACHE_SLOPPINESS=pch_defines,time_macros

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# expect_in TEXT PART
expect_in() {
  [[ $1 == *"$2"* ]] || fail "\"$2\" is not in: $1"
}

# expect_not_in TEXT PART
expect_not_in() {
  [[ $1 != *"$2"* ]] || fail "\"$2\" is in: $1"
}

# Runs a command that must fail, and prints what it said.
refusal_of() {
  if "$@" 2>&1; then fail "$* succeeded"; fi
}

# Installs the build, and then moves it to the folder given.
install_and_move() {
  cmake --install "$BUILD" --prefix "$scratch/first" >/dev/null
  mv "$scratch/first" "$1"
}

# Builds the CMake project in a folder as if only Graft's own package were on the machine.
build_against() {
  local prefix=$1 project=$2
  cmake -S "$project" -B "$project/build" --no-warn-unused-cli -DCMAKE_PREFIX_PATH="$prefix" \
    -DCMAKE_DISABLE_FIND_PACKAGE_{Boost,fmt,ZLIB,dlpack,hwy,nlohmann_json}=ON
  cmake --build "$project/build"
}

# Runs a build of examples/first_operation with no variable set, after the words given, if any.
expect_first_operation() {
  local output
  output=$(env -i "$@")
  [[ ${output//$'\n'/ } == "0.1192 0.2689 0.5 0.7311 0.8808 0.9526" ]] || fail "it gave $output"
}

# A plugin exports its entry point alone, and does not link the core.
expect_self_contained() {
  local symbols
  symbols=$(nm --dynamic --defined-only --format=just-symbols "$1")
  [[ $symbols == graft_plugin_entry ]] || fail "$1 exports $symbols"
  expect_not_in "$(readelf --dynamic "$1")" libgraft
}
