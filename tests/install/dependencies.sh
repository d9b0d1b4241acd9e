# shellcheck shell=bash
# The scripts install only what is missing. Stand-ins take the place of apt and sudo.
# shellcheck source=tests/install/route.sh
source "$(dirname "$0")/route.sh"

mkdir bin
for tool in dirname env grep realpath; do
  ln -s "$(command -v $tool)" bin
done

# stand_in NAME BODY
stand_in() {
  printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
  chmod +x "bin/$1"
}

install_missing() {
  # shellcheck disable=SC2016  # The inner shell expands them.
  PATH=$scratch/bin "$BASH" -euc 'source "$0"; install_missing "$@"' \
    "$SOURCE/sdk/package/debian.sh" "$@" 2>&1
}

expect_in "$(install_missing cmake g++)" "equivalents of these Debian packages: cmake g++"

stand_in dpkg-query 'case "$*" in *cmake) echo installed ;; *removed) echo config-files ;; esac'
stand_in apt-get 'echo "apt-get $*"'
stand_in sudo 'printf "sudo "; exec "$@"'
[[ -z $(install_missing cmake) ]] || fail "apt ran with nothing missing"
output=$(install_missing cmake removed g++)
expect_in "$output" "Installing: removed g++"
expect_in "$output" "--no-install-recommends removed g++"
if ((EUID == 0)); then expect_not_in "$output" sudo; else expect_in "$output" "sudo apt-get"; fi
