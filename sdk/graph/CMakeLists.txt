graft_add_library(graph SHARED
  src/compile.cpp
  src/compiler/fuse.cpp
  src/compiler/graph.cpp
  src/compiler/lay_out.cpp
  src/compiler/memory.cpp
  src/compiler/place.cpp
  src/derivatives.cpp
  src/node.cpp
  src/operations/activations.cpp
  src/operations/call.cpp
  src/operations/elementwise.cpp
  src/operations/elementwise_derivatives.cpp
  src/operations/image.cpp
  src/operations/products.cpp
  src/operations/reductions.cpp
  src/operations/views.cpp
  src/program.cpp)
target_link_libraries(graft_graph PUBLIC graft::core PRIVATE fmt::fmt)
# Templates in the headers call into much of the library, so all of it is visible.
set_target_properties(graft_graph PROPERTIES CXX_VISIBILITY_PRESET default)
target_compile_options(graft_graph PRIVATE -fno-semantic-interposition)
