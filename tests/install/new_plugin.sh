# shellcheck shell=bash
# What graft new-plugin writes builds against an installed tree, and passes graft check.
# shellcheck source=tests/install/route.sh
source "$(dirname "$0")/route.sh"

install_and_move moved
moved/bin/graft new-plugin my-chip
build_against "$scratch/moved" my-chip
expect_self_contained my-chip/build/graft-my-chip.so
env -i moved/bin/graft check my-chip/build/graft-my-chip.so
