# shellcheck shell=bash
# A part that lacks a dependency is left out with the reason, unless it is a required plugin.
# shellcheck source=tests/install/route.sh
source "$(dirname "$0")/route.sh"

configure() {
  cmake -S "$SOURCE" -B build -DCMAKE_DISABLE_FIND_PACKAGE_{ZLIB,hwy,CudaLibraries}=ON "$@"
}

output=$(configure -DGRAFT_REQUIRE_PLUGINS=reference)
expect_in "$output" "Graft leaves out sdk/io, which needs ZLIB (Debian: zlib1g-dev)"
expect_in "$output" "Graft leaves out sdk/nn, which needs sdk/io"
expect_in "$output" "Graft leaves out plugins/native, which needs hwy (Debian: libhwy-dev)"
expect_in "$output" "Graft leaves out plugins/cuda, which needs CUDA 13 and cuDNN 9"

for required in all reference,native; do
  expect_in "$(refusal_of configure -DGRAFT_REQUIRE_PLUGINS=$required)" "plugins/native is required"
done
expect_in "$(refusal_of configure -DGRAFT_REQUIRE_PLUGINS=natvie)" 'names "natvie"'
