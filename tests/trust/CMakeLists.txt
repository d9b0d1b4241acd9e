# What Graft promises to the process that it lives in.
graft_add_test(faults
  SOURCES faults_test.cpp guest_test.cpp
  LIBRARIES graft::graph Threads::Threads
  PLUGINS async native reference)

graft_add_test(load SOURCES load_test.cpp LIBRARIES graft::graph Threads::Threads
  PLUGINS async native reference)
graft_add_test(sizes SOURCES sizes_test.cpp LIBRARIES graft::graph PLUGINS native reference subset)

# Too long, too large and too timed for the suite.
add_executable(test-soak soak_test.cpp)
target_link_libraries(test-soak PRIVATE graft_test_support graft::graph Threads::Threads)
target_compile_options(test-soak PRIVATE -O0)
add_dependencies(test-soak graft-async graft-native)
