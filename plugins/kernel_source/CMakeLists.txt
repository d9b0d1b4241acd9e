graft_add_library(kernel_source STATIC
  src/kernels/convolution.cpp
  src/kernels/fold.cpp
  src/kernels/gemm.cpp
  src/kernels/indexing.cpp
  src/kernels/lrn.cpp
  src/kernels/map.cpp
  src/kernels/norm.cpp
  src/kernels/pool.cpp
  src/kernels/product.cpp
  src/kernels/recurrence.cpp
  src/kernels/scan.cpp
  src/kernels/softmax.cpp
  src/kernels/tiles.cpp
  src/language/arithmetic.cpp
  src/language/expression.cpp
  src/language/space.cpp
  src/language/team.cpp
  src/language/writer.cpp
  src/runtime/binary_cache.cpp
  src/runtime/compiler.cpp
  src/runtime/devices.cpp
  src/runtime/memory_pool.cpp)
target_link_libraries(graft_kernel_source PUBLIC graft::plugin PRIVATE fmt::fmt)
# It only writes text, once for each problem, so a quick build and a small plugin matter more.
target_compile_options(graft_kernel_source PRIVATE $<$<CONFIG:Release>:-O1>)
