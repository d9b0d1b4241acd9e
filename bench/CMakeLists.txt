find_package(nlohmann_json REQUIRED)

# What graft-bench and the GPU's programs share. It needs no C++ peer.
add_library(graft_bench_harness STATIC EXCLUDE_FROM_ALL
  src/measure.cpp
  src/peers/python.cpp
  src/process.cpp
  src/report.cpp
  src/row.cpp
  src/rows/inference.cpp
  src/rows/operations.cpp
  src/rows/training.cpp)
target_include_directories(graft_bench_harness PUBLIC src ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(graft_bench_harness
  PUBLIC graft::command_line graft::nn graft::onnx fmt::fmt
  PRIVATE nlohmann_json::nlohmann_json)

add_subdirectory(gpu EXCLUDE_FROM_ALL)
if(NOT GRAFT_BUILD_BENCH)
  return()
endif()

set(GRAFT_ONEDNN_PREFIX "" CACHE PATH "Where oneDNN 3 is installed; bench/run sets it")
set(GRAFT_BENCH_ARCH native CACHE STRING "The CPU that Eigen and the ceilings are compiled for")
find_library(onednn_library dnnl PATHS ${GRAFT_ONEDNN_PREFIX}/lib NO_DEFAULT_PATH NO_CACHE REQUIRED)
find_library(adolc_library adolc NO_CACHE REQUIRED)
find_package(CLBlast REQUIRED)
find_package(OpenBLAS CONFIG REQUIRED)
find_package(OpenCL REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)

add_executable(graft-bench
  src/ceilings.cpp
  src/chart.cpp
  src/derivatives/contenders.cpp
  src/derivatives/problem.cpp
  src/main.cpp
  src/peers/adolc.cpp
  src/peers/clblast.cpp
  src/peers/eigen.cpp
  src/peers/hand_written.cpp
  src/peers/onednn.cpp
  src/peers/openblas.cpp
  src/rows/activations.cpp
  src/rows/arrays.cpp
  src/rows/convolution.cpp
  src/rows/gemm.cpp
  src/rows/memory.cpp
  src/rows/models.cpp
  src/rows/other_gradients.cpp
  src/rows/product_gradient.cpp
  src/rows/vectors.cpp)
target_include_directories(graft-bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(graft-bench SYSTEM PRIVATE
  ${GRAFT_ONEDNN_PREFIX}/include ${OpenBLAS_INCLUDE_DIRS})
target_compile_definitions(graft-bench PRIVATE
  GRAFT_BENCH_COMMAND="$<TARGET_FILE:graft>"
  GRAFT_BENCH_WORKER="${CMAKE_CURRENT_SOURCE_DIR}/python/worker.py")
target_link_libraries(graft-bench PRIVATE
  graft_bench_harness graft::scalar
  ${onednn_library} ${OpenBLAS_LIBRARIES} clblast OpenCL::OpenCL ${adolc_library} Eigen3::Eigen)
# As flags, so that OpenMP is the one beside oneDNN too.
target_compile_options(graft-bench PRIVATE -fopenmp)
target_link_options(graft-bench PRIVATE -fopenmp)
add_dependencies(graft-bench graft)
foreach(plugin native blas opencl)
  if(TARGET graft-${plugin})
    add_dependencies(graft-bench graft-${plugin})
  endif()
endforeach()

set_source_files_properties(src/ceilings.cpp src/peers/eigen.cpp PROPERTIES
  COMPILE_OPTIONS "-march=${GRAFT_BENCH_ARCH};-ffp-contract=fast"
  SKIP_PRECOMPILE_HEADERS ON)
