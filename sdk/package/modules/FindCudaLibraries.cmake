# Finds the runtime, cuBLAS and NVRTC of CUDA 13, and cuDNN 9, as CudaLibraries::all. Nothing is
# compiled with nvcc, so the libraries and their headers are enough.
set(cuda_folders ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDNN_ROOT /usr/local/cuda)

include(FindPackageHandleStandardArgs)
set(cuda_needs "")
set(cuda_includes "")
set(cuda_libraries "")
foreach(header cuda_runtime_api.h crt/host_defines.h nv/target cublas_v2.h nvrtc.h cudnn_version.h)
  string(MAKE_C_IDENTIFIER CudaLibraries_${header} variable)
  find_path(${variable} ${header} HINTS ${cuda_folders} PATH_SUFFIXES include)
  list(APPEND cuda_needs ${variable})
  list(APPEND cuda_includes ${${variable}})
endforeach()
# NVIDIA's Python packages have only the versioned names.
foreach(library cudart.so.13 cublas.so.13 nvrtc.so.13 cudnn.so.9)
  string(MAKE_C_IDENTIFIER CudaLibraries_${library} variable)
  find_library(${variable} lib${library} HINTS ${cuda_folders} PATH_SUFFIXES lib64 lib)
  list(APPEND cuda_needs ${variable})
  list(APPEND cuda_libraries ${${variable}})
endforeach()
mark_as_advanced(${cuda_needs})
find_package_handle_standard_args(CudaLibraries REQUIRED_VARS ${cuda_needs})

if(CudaLibraries_FOUND AND NOT TARGET CudaLibraries::all)
  add_library(CudaLibraries::all INTERFACE IMPORTED GLOBAL)
  target_include_directories(CudaLibraries::all INTERFACE ${cuda_includes})
  target_link_libraries(CudaLibraries::all INTERFACE ${cuda_libraries})
endif()
