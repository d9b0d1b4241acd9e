# Every build compiles the readers' harness, and the asan preset links it with libFuzzer.
add_library(graft_fuzz_readers OBJECT readers.cpp)
target_link_libraries(graft_fuzz_readers PUBLIC graft::io graft::onnx)

if(GRAFT_SANITIZE MATCHES address AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_executable(graft-fuzz)
  target_link_libraries(graft-fuzz PRIVATE graft_fuzz_readers)
  target_link_options(graft-fuzz PRIVATE -fsanitize=fuzzer)
  # Coverage of anything but the readers would only slow the suite.
  target_compile_options(graft_io PRIVATE -fsanitize=fuzzer-no-link)
  target_compile_options(graft_onnx PRIVATE -fsanitize=fuzzer-no-link)
  file(GLOB config_sources ${PROJECT_SOURCE_DIR}/core/src/config/*.cpp)
  set_source_files_properties(${config_sources} TARGET_DIRECTORY graft_core
    PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
endif()
