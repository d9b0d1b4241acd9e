graft_add_library(check STATIC
  src/cases/activation.cpp
  src/cases/gemm.cpp
  src/cases/image.cpp
  src/cases/map.cpp
  src/cases/random_map.cpp
  src/cases/reduce.cpp
  src/cases/softmax.cpp
  src/child.cpp
  src/compare.cpp
  src/examiner.cpp
  src/load.cpp
  src/sample.cpp
  src/stage.cpp
  src/suite.cpp
  src/variant.cpp
  src/worker.cpp)
target_link_libraries(graft_check PUBLIC graft::core PRIVATE fmt::fmt Threads::Threads)
add_dependencies(graft_check graft-reference)
# Cases are tables, read once: optimising them would only lengthen the build.
file(GLOB generators src/cases/*.cpp)
set_source_files_properties(${generators} PROPERTIES COMPILE_OPTIONS -O0)
