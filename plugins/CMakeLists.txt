# The core looks for plugins in graft/ beside itself.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/graft)

graft_bundle_plugin(native PACKAGES hwy=libhwy-dev)
graft_bundle_plugin(reference)
graft_bundle_plugin(blas PACKAGES OpenBLAS=libopenblas-dev)
graft_bundle_plugin(mpi PACKAGES MPI=libopenmpi-dev)
# Built only for a plugin that links it.
add_subdirectory(kernel_source EXCLUDE_FROM_ALL)
graft_bundle_plugin(opencl PACKAGES OpenCL=ocl-icd-opencl-dev CLBlast=libclblast-dev)
graft_bundle_plugin(cuda PACKAGES CudaLibraries
  CALLED "CUDA 13 and cuDNN 9 (from NVIDIA: see docs/cuda.md)")
graft_check_required_plugins()

# A parent project that builds only its application needs the default backend all the same.
if(NOT PROJECT_IS_TOP_LEVEL AND TARGET graft-native)
  add_dependencies(graft_core graft-native)
endif()
