find_package(Catch2 REQUIRED)

add_library(graft_test_support STATIC support/main.cpp)
target_include_directories(graft_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(graft_test_support PUBLIC Catch2::Catch2)
# Catch2 names its tests with __COUNTER__.
target_compile_options(graft_test_support PUBLIC $<$<CXX_COMPILER_ID:Clang>:-Wno-c2y-extensions>)
target_compile_definitions(graft_test_support PUBLIC
  GRAFT_CATCH_MAJOR=${Catch2_VERSION_MAJOR}
  GRAFT_TEST_PLUGIN_DIR="${PROJECT_BINARY_DIR}/test-plugins")

# Its flags are those of a test, so that every test can use its precompiled header.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(graft_test_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_link_libraries(graft_test_headers PRIVATE graft_test_support)
target_compile_options(graft_test_headers PRIVATE -O0 -fPIE)
target_precompile_headers(graft_test_headers PRIVATE ${graft_standard_headers} <support/catch.hpp>)

# graft_add_test(NAME SOURCES ... LIBRARIES ... PLUGINS ...) makes the Catch2 program test-NAME.
function(graft_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES;PLUGINS")
  add_executable(test-${name} ${test_SOURCES})
  target_link_libraries(test-${name} PRIVATE graft_test_support ${test_LIBRARIES})
  # Tests spend their time in the libraries, and compile several times faster unoptimised.
  target_compile_options(test-${name} PRIVATE -O0)
  target_precompile_headers(test-${name} REUSE_FROM graft_test_headers)
  foreach(plugin IN LISTS test_PLUGINS)
    add_dependencies(test-${name} graft-${plugin})
  endforeach()
  add_test(NAME ${name} COMMAND test-${name})
endfunction()

# A plugin that only tests load, from GRAFT_TEST_PLUGIN_DIR.
function(graft_add_test_plugin name)
  graft_add_plugin(${name} ${ARGN})
  set_target_properties(graft-${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-plugins)
endfunction()

add_subdirectory(core)
add_subdirectory(core/abi)
add_subdirectory(core/config)
add_subdirectory(core/loader)
add_subdirectory(plugins/blas)
add_subdirectory(plugins/cuda)
add_subdirectory(plugins/kernel_source)
add_subdirectory(plugins/mpi)
add_subdirectory(plugins/native)
add_subdirectory(plugins/opencl)
add_subdirectory(plugins/native/programs)
add_subdirectory(plugins/native/streams)
add_subdirectory(plugins/reference)
add_subdirectory(sdk/plugin)
add_subdirectory(sdk/scalar)
add_subdirectory(sdk/check)
add_subdirectory(sdk/graph)
add_subdirectory(sdk/io)
add_subdirectory(sdk/nn)
add_subdirectory(sdk/onnx)
add_subdirectory(sdk/cli)
add_subdirectory(trust)
add_subdirectory(fuzz)
add_subdirectory(docs)
add_subdirectory(examples)
add_subdirectory(install)
