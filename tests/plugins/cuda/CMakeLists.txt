if(NOT TARGET graft-cuda)
  return()
endif()

# Whatever links it ahead of CUDA's libraries, or preloads it, has a GPU.
add_library(graft-cuda-simulator SHARED
  simulator/cublas.cpp
  simulator/cudnn.cpp
  simulator/device.cpp
  simulator/ptx/arithmetic.cpp
  simulator/ptx/parse.cpp
  simulator/ptx/run.cpp
  simulator/runtime.cpp)
target_link_libraries(graft-cuda-simulator
  PUBLIC graft::abi CudaLibraries::all
  PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
target_compile_options(graft-cuda-simulator PRIVATE -O2 -frounding-math)
set_target_properties(graft-cuda-simulator PROPERTIES CXX_VISIBILITY_PRESET default)

set(plugin ${PROJECT_SOURCE_DIR}/plugins/cuda/src)
graft_add_test(cuda
  SOURCES
    device_test.cpp kernels_test.cpp libraries_test.cpp replay_test.cpp
    ${plugin}/api.cpp ${plugin}/kernels/compiler.cpp ${plugin}/kernels/dialect.cpp
  LIBRARIES graft-cuda-simulator graft::check graft::kernel_source graft::nn fmt::fmt
  PLUGINS cuda native reference subset)
target_include_directories(test-cuda PRIVATE ${plugin})

# With CUDA's real libraries.
add_test(NAME cuda-no_device COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/../kernel_source/unavailable.sh
  $<TARGET_FILE:graft> cuda "NVIDIA.*driver")
set_tests_properties(cuda-no_device PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=-1)
add_test(NAME cuda-gpu COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/gpu.sh $<TARGET_FILE:graft>)
set_tests_properties(cuda-gpu PROPERTIES
  SKIP_RETURN_CODE 77
  ENVIRONMENT XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache)
