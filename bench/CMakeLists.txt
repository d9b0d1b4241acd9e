set(GRAFT_ONEDNN_PREFIX "" CACHE PATH "Where oneDNN 3 is installed; bench/run sets it")
set(GRAFT_BENCH_ARCH native CACHE STRING "The CPU that Eigen and the ceilings are compiled for")
find_library(onednn_library dnnl PATHS ${GRAFT_ONEDNN_PREFIX}/lib NO_DEFAULT_PATH NO_CACHE REQUIRED)
find_library(adolc_library adolc NO_CACHE REQUIRED)
find_package(CLBlast REQUIRED)
find_package(OpenBLAS CONFIG REQUIRED)
find_package(OpenCL REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)

add_executable(graft-bench
  src/ceilings.cpp
  src/chart.cpp
  src/derivatives/contenders.cpp
  src/derivatives/problem.cpp
  src/main.cpp
  src/measure.cpp
  src/peers/adolc.cpp
  src/peers/clblast.cpp
  src/peers/eigen.cpp
  src/peers/hand_written.cpp
  src/peers/onednn.cpp
  src/peers/openblas.cpp
  src/peers/python.cpp
  src/process.cpp
  src/report.cpp
  src/row.cpp
  src/rows/activations.cpp
  src/rows/arrays.cpp
  src/rows/convolution.cpp
  src/rows/gemm.cpp
  src/rows/memory.cpp
  src/rows/models.cpp
  src/rows/operations.cpp
  src/rows/other_gradients.cpp
  src/rows/product_gradient.cpp
  src/rows/training.cpp
  src/rows/vectors.cpp)
target_include_directories(graft-bench PRIVATE src ${PROJECT_SOURCE_DIR}/examples ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(graft-bench SYSTEM PRIVATE
  ${GRAFT_ONEDNN_PREFIX}/include ${OpenBLAS_INCLUDE_DIRS})
target_compile_definitions(graft-bench PRIVATE
  GRAFT_BENCH_COMMAND="$<TARGET_FILE:graft>"
  GRAFT_BENCH_WORKER="${CMAKE_CURRENT_SOURCE_DIR}/python/worker.py")
# conda-forge's oneDNN needs the newer libstdc++ that lies beside it.
target_link_directories(graft-bench PRIVATE ${GRAFT_ONEDNN_PREFIX}/lib)
target_link_libraries(graft-bench PRIVATE
  graft::command_line graft::nn graft::onnx
  ${onednn_library} ${OpenBLAS_LIBRARIES} clblast OpenCL::OpenCL
  graft::scalar ${adolc_library}
  Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json)
# As flags, so that OpenMP is the one beside oneDNN too.
target_compile_options(graft-bench PRIVATE -fopenmp)
target_link_options(graft-bench PRIVATE -fopenmp)
add_dependencies(graft-bench graft)
foreach(plugin native blas opencl)
  if(TARGET graft-${plugin})
    add_dependencies(graft-bench graft-${plugin})
  endif()
endforeach()

# g++ 12 warns, wrongly, inside its own AVX-512 headers when Eigen uses them.
set_source_files_properties(src/ceilings.cpp src/peers/eigen.cpp PROPERTIES
  COMPILE_OPTIONS "-march=${GRAFT_BENCH_ARCH};-ffp-contract=fast;-Wno-uninitialized;$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>")
