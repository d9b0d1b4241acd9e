find_package(hwy 1.0 CONFIG REQUIRED)

graft_add_plugin(native
  src/plugin.cpp
  src/machine.cpp
  src/elementwise/chain.cpp
  src/elementwise/evaluator.cpp
  src/elementwise/expression.cpp
  src/elementwise/map.cpp
  src/elementwise/plain_loops.cpp
  src/elementwise/reduce.cpp
  src/elementwise/schedule.cpp
  src/elementwise/softmax.cpp
  src/elementwise/tiling.cpp
  src/elementwise/totals.cpp
  src/image/batchwise.cpp
  src/image/channel_blocks.cpp
  src/image/channel_vectors.cpp
  src/image/convolution.cpp
  src/image/direct.cpp
  src/image/geometry.cpp
  src/image/interleaved.cpp
  src/image/panelled.cpp
  src/image/panels.cpp
  src/image/patches.cpp
  src/image/pool.cpp
  src/image/regions.cpp
  src/image/regionwise.cpp
  src/image/sliding.cpp
  src/image/stray_filters.cpp
  src/image/tapwise.cpp
  src/image/tapwise_gradient.cpp
  src/image/winograd.cpp
  src/image/winograd_gradient.cpp
  src/product/blocking.cpp
  src/product/cost.cpp
  src/product/ending.cpp
  src/product/epilogue.cpp
  src/product/integer_gemm.cpp
  src/product/mapping.cpp
  src/product/packer.cpp
  src/product/product.cpp
  src/product/share.cpp
  src/product/worker.cpp
  src/recurrence/recurrence.cpp
  src/recurrence/scalar_loops.cpp
  src/recurrence/stages.cpp
  src/streams/indexing.cpp
  src/streams/lrn.cpp
  src/streams/offers.cpp
  src/streams/restaging.cpp
  src/streams/scan.cpp
  src/streams/sorting.cpp
  src/streams/taps.cpp
  src/streams/windows.cpp)
target_include_directories(graft-native PRIVATE src)
target_compile_definitions(graft-native PRIVATE GRAFT_VERSION="${PROJECT_VERSION}")
# GCC would move pairs of indices as vectors, by way of the stack, where each load stalls until the
# two stores before it have retired.
target_compile_options(graft-native PRIVATE -fno-tree-slp-vectorize)
# Nothing reads the floating-point flags, and keeping them exact would leave casts unvectorised.
set_source_files_properties(src/elementwise/plain_loops.cpp src/simd/instructions.cpp
  PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
# These loops are vectorised and unrolled as written. More of that only doubles their size.
set_source_files_properties(src/simd/chain.cpp src/simd/rows/target.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
# These only choose and prepare kernels.
set_source_files_properties(src/plugin.cpp src/streams/offers.cpp src/product/mapping.cpp
  src/elementwise/expression.cpp src/elementwise/schedule.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
# Optimised builds use only Highway's headers, and loading its library takes 5 ms.
target_link_options(graft-native PRIVATE LINKER:--as-needed)

# Compiles the innermost loops for one instruction set, as the table k<name>Routines. Highway turns
# the instructions on function by function, so no shared inline function can come to need them.
function(graft_native_target name)
  string(TOLOWER graft_native_${name} target)
  add_library(${target} OBJECT
    src/simd/chain.cpp src/simd/instructions.cpp src/simd/integer_tile.cpp src/simd/target.cpp
    src/simd/image/target.cpp src/simd/rows/target.cpp src/simd/streams/target.cpp)
  target_include_directories(${target} PRIVATE src)
  target_link_libraries(${target} PRIVATE graft::abi hwy::hwy)
  target_compile_definitions(${target} PRIVATE GRAFT_ROUTINES=k${name}Routines ${ARGN})
  # The elementary functions' error bounds count on each rounding as it is written.
  target_compile_options(${target} PRIVATE -ffp-contract=off)
  target_link_libraries(graft-native PRIVATE ${target})
endfunction()

graft_native_target(Scalar HWY_COMPILE_ONLY_SCALAR)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # With its default tuning, GCC keeps spare addresses in vector registers, and fetching them back
  # takes slots from the multiplications. CPUs that cannot prefetch for writing ignore the request.
  set_source_files_properties(src/simd/target.cpp src/simd/image/target.cpp
    PROPERTIES COMPILE_OPTIONS "-mtune=skylake-avx512;-mprfchw")
  # On AVX2, tanh's unrolled loop is a sixth slower unless its vectors' chains are interleaved.
  set_property(SOURCE src/simd/instructions.cpp APPEND PROPERTY COMPILE_OPTIONS
    "$<$<AND:$<CXX_COMPILER_ID:GNU>,$<STREQUAL:$<TARGET_PROPERTY:NAME>,graft_native_avx2>>:-fschedule-insns;-fsched-pressure>")
  graft_native_target(Sse4 HWY_COMPILE_ONLY_STATIC HWY_BASELINE_TARGETS=HWY_SSE4)
  graft_native_target(Avx2 HWY_COMPILE_ONLY_STATIC HWY_BASELINE_TARGETS=HWY_AVX2)
  graft_native_target(Avx512 HWY_COMPILE_ONLY_STATIC HWY_BASELINE_TARGETS=HWY_AVX3)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  graft_native_target(Neon HWY_COMPILE_ONLY_STATIC "HWY_DISABLED_TARGETS=(HWY_SVE+HWY_SVE2+HWY_SVE_256+HWY_SVE2_128)")
endif()
