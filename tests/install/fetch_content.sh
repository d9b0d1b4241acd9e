# shellcheck shell=bash
# As a subproject, Graft builds only the core and native, and leaves its parent's flags alone.
# shellcheck source=tests/install/route.sh
source "$(dirname "$0")/route.sh"

# A repository of the files as they are now, committed or not.
mkdir origin app
cp -r "$SOURCE"/{CMakeLists.txt,LICENSE,bench,core,examples,plugins,sdk,tests} origin
git -C origin init --quiet --initial-branch=main
git -C origin add --all
git -C origin -c user.name=test -c user.email=test@example.org -c commit.gpgsign=false \
  commit --quiet --message=Graft

cp "$SOURCE/examples/first_operation/main.cpp" app
echo 'int main() {}' >app/unrelated.cpp
cat >app/CMakeLists.txt <<CMAKE
cmake_minimum_required(VERSION 4.4)
project(app LANGUAGES CXX)
enable_testing()

include(FetchContent)
FetchContent_Declare(graft GIT_REPOSITORY "file://$scratch/origin" GIT_TAG main)
FetchContent_MakeAvailable(graft)

add_executable(app main.cpp)
target_link_libraries(app PRIVATE graft::core)
add_executable(unrelated unrelated.cpp)
CMAKE
cmake -S app -B app/build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
expect_in "$(ctest --test-dir app/build --show-only)" "Total Tests: 0"
grep -qx 'CMAKE_BUILD_TYPE:STRING=' app/build/CMakeCache.txt || fail "the build type has changed"
command=$(grep '"command".*unrelated' app/build/compile_commands.json)
[[ $(tr -s ' ' <<<"$command") == *"\"$CXX -o "* ]] || fail "flags leak into $command"
expect_in "$(grep '"command".*tensor\.cpp' app/build/compile_commands.json)" " -O3 "

# Unoptimised, it compiles in much less time.
cmake -S app -B app/build -DCMAKE_BUILD_TYPE=None
cmake --build app/build --parallel "$(nproc)" --target app
expect_first_operation app/build/app

cmake --build app/build --parallel "$(nproc)"
built=$(find app/build/_deps/graft-build -type f \( -name '*.a' -o -executable \) \
  -not -path '*/CMakeFiles/*' -printf '%P\n' | sort | xargs)
[[ $built =~ ^lib/graft/graft-native.so\ lib/libgraft_core.so[.0-9]*$ ]] || fail "it built $built"
