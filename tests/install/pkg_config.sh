# shellcheck shell=bash
# pkg-config's flags alone build an application and a plugin, from a moved tree.
# shellcheck source=tests/install/route.sh
source "$(dirname "$0")/route.sh"

install_and_move moved
export PKG_CONFIG_LIBDIR=$scratch/moved/$LIBDIR/pkgconfig
for module in "$PKG_CONFIG_LIBDIR"/*.pc; do
  pkg-config --print-errors --exists "$(basename "$module" .pc)"
done

read -ra flags < <(pkg-config --cflags --libs graft)
"$CXX" -std=c++23 "$SOURCE/examples/first_operation/main.cpp" -o app "${flags[@]}"
expect_first_operation ./app

read -ra flags < <(pkg-config --cflags --libs graft-plugin)
"$CXX" -std=c++23 -shared -fPIC "$SOURCE/sdk/plugin/template/plugin.cpp" -o graft-mine.so \
  "${flags[@]}"
expect_self_contained graft-mine.so
expect_first_operation GRAFT_PLUGIN_PATH="$scratch" GRAFT_BACKENDS=mine ./app
