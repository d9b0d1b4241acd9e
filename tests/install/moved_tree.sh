# shellcheck shell=bash
# An application builds against a moved tree, and runs with no rights and nothing writable.
# shellcheck source=tests/install/route.sh
source "$(dirname "$0")/route.sh"

prefix="$scratch/moved tree"
install_and_move "$prefix"

if grep -rIlF -e "$SOURCE/" -e "$BUILD/" -e "$scratch" "$prefix"; then
  fail "those files name the place where they were built or first installed"
fi
if grep -rE '#include <(boost/|dlpack/|fmt/|hwy/|nlohmann/|zlib)' "$prefix/include"; then
  fail "those headers need a third party's"
fi
expect_in "$(env -i "$prefix/bin/graft" plugins)" "file: $prefix/$LIBDIR/graft/graft-native.so"
expect_in "$(env -i ldd "$prefix/bin/graft" | grep libgraft_core)" "$prefix"
for plugin in "$prefix/$LIBDIR"/graft/*.so; do
  expect_self_contained "$plugin"
done

cp -r "$SOURCE/examples/first_operation" app
# A second program links every exported library, and includes every top header.
cat >>app/CMakeLists.txt <<'CMAKE'
get_directory_property(libraries IMPORTED_TARGETS)
add_executable(everything everything.cpp)
target_link_libraries(everything PRIVATE ${libraries})
CMAKE
(cd "$prefix/include" && printf '#include <%s>\n' graft/*.hpp) >app/everything.cpp
echo 'int main() {}' >>app/everything.cpp
build_against "$prefix" app
env -i app/build/everything

chmod -R a+rX,a-w "$scratch"
as_nobody=()
if ((EUID == 0)); then
  as_nobody=("$(command -v setpriv)" --reuid=65534 --regid=65534 --clear-groups)
fi
expect_first_operation "${as_nobody[@]}" app/build/first-operation
expect_in "$(env -i "${as_nobody[@]}" "$prefix/bin/graft" config --json)" '"cache_dir":""'
