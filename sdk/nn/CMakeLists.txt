graft_add_library(nn SHARED
  src/files/checkpoint.cpp
  src/files/stored.cpp
  src/files/weights.cpp
  src/layers/activations.cpp
  src/layers/attention.cpp
  src/layers/combinators.cpp
  src/layers/image.cpp
  src/layers/linear.cpp
  src/layers/normalization.cpp
  src/layers/recurrent.cpp
  src/layers/shapes.cpp
  src/network/layer.cpp
  src/network/network.cpp
  src/network/scope.cpp
  src/network/shard.cpp
  src/network/stepper.cpp
  src/network/summary.cpp
  src/network/typed.cpp
  src/training/dataset.cpp
  src/training/gradients.cpp
  src/training/losses.cpp
  src/training/metrics.cpp
  src/training/optimizers.cpp
  src/training/progress.cpp
  src/training/recipe.cpp
  src/training/schedules.cpp
  src/training/trainer.cpp)
target_link_libraries(graft_nn PUBLIC graft::graph graft::io PRIVATE fmt::fmt)
set_target_properties(graft_nn PROPERTIES CXX_VISIBILITY_PRESET default)
