find_package(nlohmann_json REQUIRED)

graft_add_library(graph SHARED
  src/compile.cpp
  src/compiler/control.cpp
  src/compiler/describe.cpp
  src/compiler/donate.cpp
  src/compiler/fold.cpp
  src/compiler/form.cpp
  src/compiler/fuse.cpp
  src/compiler/graph.cpp
  src/compiler/group.cpp
  src/compiler/hoist.cpp
  src/compiler/lay_out.cpp
  src/compiler/memory.cpp
  src/compiler/parts.cpp
  src/compiler/pin.cpp
  src/compiler/pipeline.cpp
  src/compiler/place.cpp
  src/compiler/plan_builder.cpp
  src/compiler/recompute.cpp
  src/compiler/recurrence.cpp
  src/compiler/siblings.cpp
  src/compiler/simplify.cpp
  src/control/body.cpp
  src/control/branch.cpp
  src/control/compound.cpp
  src/control/custom.cpp
  src/control/loop.cpp
  src/control/loop_gradient.cpp
  src/control/motion.cpp
  src/evaluate.cpp
  src/execution/executor.cpp
  src/execution/replay.cpp
  src/execution/routine.cpp
  src/explain.cpp
  src/fingerprint.cpp
  src/known.cpp
  src/node.cpp
  src/operations/activations.cpp
  src/operations/call.cpp
  src/operations/collectives.cpp
  src/operations/composite_functions.cpp
  src/operations/convolution.cpp
  src/operations/elementwise.cpp
  src/operations/elementwise_derivatives.cpp
  src/operations/indexing.cpp
  src/operations/joining.cpp
  src/operations/pooling.cpp
  src/operations/products.cpp
  src/operations/quantised.cpp
  src/operations/random.cpp
  src/operations/reductions.cpp
  src/operations/scans.cpp
  src/operations/sorting.cpp
  src/operations/statistics.cpp
  src/operations/views.cpp
  src/operations/windows.cpp
  src/pieces.cpp
  src/program.cpp
  src/watch.cpp
  src/region.cpp
  src/transforms/batching.cpp
  src/transforms/forward.cpp
  src/transforms/jacobian.cpp
  src/transforms/print.cpp
  src/transforms/reverse.cpp
  src/transforms/sum.cpp
  src/transforms/symbolic.cpp
  src/tree.cpp)
target_link_libraries(graft_graph PUBLIC graft::core PRIVATE graft::scalar fmt::fmt nlohmann_json::nlohmann_json)
# Templates in the headers call into much of the library, so all of it is visible.
set_target_properties(graft_graph PROPERTIES CXX_VISIBILITY_PRESET default)
target_compile_options(graft_graph PRIVATE -fno-semantic-interposition)
target_link_options(graft_graph PRIVATE LINKER:-Bsymbolic-functions)
# No loop here gains from being unrolled or vectorised, and every application loads this code.
target_compile_options(graft_graph PRIVATE $<$<CONFIG:Release>:-O2>)
graft_keep_small(graft_graph "^src/(compiler/|explain|transforms/print)")
