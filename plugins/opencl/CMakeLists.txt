graft_add_plugin(opencl
  src/api.cpp
  src/blas.cpp
  src/blas_library.cpp
  src/command_queue.cpp
  src/compiler.cpp
  src/context.cpp
  src/device.cpp
  src/dialect.cpp
  src/generated.cpp
  src/plugin.cpp)
target_compile_definitions(graft-opencl PRIVATE
  CL_TARGET_OPENCL_VERSION=120
  GRAFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(graft-opencl PRIVATE graft::kernel_source OpenCL::OpenCL clblast fmt::fmt)
# The time goes to the driver and the device, so a quick build and a small plugin matter more.
target_compile_options(graft-opencl PRIVATE $<$<CONFIG:Release>:-O1>)
