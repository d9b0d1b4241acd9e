find_package(Protozero REQUIRED)

graft_add_library(onnx SHARED
  src/load.cpp
  src/model.cpp
  src/names.cpp
  src/operators/activations.cpp
  src/operators/arithmetic.cpp
  src/operators/attention.cpp
  src/operators/constants.cpp
  src/operators/control_flow.cpp
  src/operators/convolutions.cpp
  src/operators/einsum.cpp
  src/operators/indexing.cpp
  src/operators/losses.cpp
  src/operators/normalisation.cpp
  src/operators/pooling.cpp
  src/operators/products.cpp
  src/operators/quantisation.cpp
  src/operators/recurrent.cpp
  src/operators/reductions.cpp
  src/operators/resampling.cpp
  src/operators/scatter.cpp
  src/operators/sequences.cpp
  src/operators/shapes.cpp
  src/operators/table.cpp
  src/operators/window.cpp
  src/reader/external_data.cpp
  src/reader/findings.cpp
  src/reader/kept_file.cpp
  src/reader/link.cpp
  src/reader/parse.cpp
  src/reader/tensors.cpp
  src/session.cpp
  src/trace/inputs.cpp
  src/trace/node.cpp
  src/trace/tracer.cpp)
target_link_libraries(graft_onnx PUBLIC graft::graph graft::io PRIVATE fmt::fmt)
target_include_directories(graft_onnx SYSTEM PRIVATE ${Protozero_INCLUDE_DIR})
# Mappings only build graphs, so smaller code loads sooner than faster code would run.
target_compile_options(graft_onnx PRIVATE $<$<CONFIG:Release>:-Os>)
