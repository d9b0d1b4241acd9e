graft_add_plugin(cuda
  src/api.cpp
  src/context.cpp
  src/device/device.cpp
  src/device/staging.cpp
  src/device/stream.cpp
  src/kernels/compiler.cpp
  src/kernels/copier.cpp
  src/kernels/dialect.cpp
  src/kernels/generated.cpp
  src/libraries/blas.cpp
  src/libraries/convolution.cpp
  src/libraries/cublas.cpp
  src/libraries/cudnn.cpp
  src/libraries/descriptor.cpp
  src/plugin.cpp
  src/settings.cpp)
target_include_directories(graft-cuda PRIVATE src)
target_compile_definitions(graft-cuda PRIVATE GRAFT_VERSION="${PROJECT_VERSION}")
# Not the driver's own library, without which the plugin could not load to say that there is none.
target_link_libraries(graft-cuda PRIVATE
  graft::kernel_source CudaLibraries::all fmt::fmt ${CMAKE_DL_LIBS})
# The time goes to the driver and the device, so a quick build and a small plugin matter more.
target_compile_options(graft-cuda PRIVATE $<$<CONFIG:Release>:-O1>)
# CUDA's libraries often lie where the loader does not look.
set_target_properties(graft-cuda PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
