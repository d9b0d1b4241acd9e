graft_add_library(check SHARED
  src/calls.cpp
  src/cases/activation.cpp
  src/cases/blas.cpp
  src/cases/collective.cpp
  src/cases/formulas.cpp
  src/cases/fused.cpp
  src/cases/gemm.cpp
  src/cases/image.cpp
  src/cases/indexing.cpp
  src/cases/integer_gemm.cpp
  src/cases/neighbourhoods.cpp
  src/cases/map.cpp
  src/cases/random_map.cpp
  src/cases/recurrence.cpp
  src/cases/reduce.cpp
  src/cases/softmax.cpp
  src/cases/sorting.cpp
  src/child.cpp
  src/compare.cpp
  src/examiner.cpp
  src/fenced_memory.cpp
  src/load.cpp
  src/sample.cpp
  src/stage.cpp
  src/suite.cpp
  src/survey.cpp
  src/variant.cpp
  src/worker.cpp)
target_link_libraries(graft_check PUBLIC graft::core PRIVATE fmt::fmt Threads::Threads)
add_dependencies(graft_check graft-reference)
# Cases are tables, read once: optimising them would only lengthen the build.
get_target_property(generators graft_check SOURCES)
list(FILTER generators INCLUDE REGEX "^src/cases/")
set_source_files_properties(${generators} PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
