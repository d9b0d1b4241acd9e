graft_add_library(nn SHARED
  src/dataset.cpp
  src/layers.cpp
  src/losses.cpp
  src/network.cpp
  src/optimizers.cpp
  src/progress.cpp
  src/trainer.cpp)
target_link_libraries(graft_nn PUBLIC graft::graph graft::io PRIVATE fmt::fmt)
set_target_properties(graft_nn PROPERTIES CXX_VISIBILITY_PRESET default)
