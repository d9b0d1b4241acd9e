cmake_minimum_required(VERSION 4.4)
project(graft VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Runs and trains neural networks on backends loaded at run time")

# Cross compilers come a release later.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16
    AND NOT CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "Graft needs GCC 16 or later, but ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_VERSION}. docs/installing.md says where to get one.")
endif()

option(GRAFT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(GRAFT_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(GRAFT_BUILD_BENCH "Build graft-bench, which needs its peers" OFF)
option(GRAFT_WARNINGS_AS_ERRORS "Fail on any compiler warning" OFF)
option(GRAFT_INSTALL "Build every part that can be built, and install it" ${PROJECT_IS_TOP_LEVEL})
set(GRAFT_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")
set(GRAFT_REQUIRE_PLUGINS native CACHE STRING "Plugins that must be built: their names, or all")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

# All of this is scoped to Graft's folders, so a parent project's targets are left alone.
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${GRAFT_WARNINGS_AS_ERRORS})
set(CMAKE_LINK_WARNING_AS_ERROR ${GRAFT_WARNINGS_AS_ERRORS})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow)
# Unoptimised kernels are of no use to a parent project that names no build type.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  add_compile_options(-O3 -DNDEBUG)
endif()
if(GRAFT_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=${GRAFT_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${GRAFT_SANITIZE})
  # clang leaves the sanitizers' runtime to the program. This comes after each library's -z defs.
  string(APPEND CMAKE_C_STANDARD_LIBRARIES " -Wl,-z,undefs")
  string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " -Wl,-z,undefs")
endif()

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/sdk/package/modules)
include(GNUInstallDirs)
include(sdk/package/targets.cmake)
include(sdk/package/parts.cmake)
include(sdk/package/precompile.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options)

add_subdirectory(core)
add_subdirectory(sdk)
add_subdirectory(plugins)
if(GRAFT_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(GRAFT_BUILD_BENCH OR (PROJECT_IS_TOP_LEVEL AND TARGET graft))
  add_subdirectory(bench)
endif()
if(GRAFT_BUILD_TESTS)
  enable_testing()
  graft_add_part(tests PACKAGES Catch2=catch2 PARTS sdk/cli sdk/nn plugins/native)
endif()
graft_precompile(graft_core graft_check graft_graph graft_io graft_nn graft_onnx graft graft-cuda
  graft-opencl graft_kernel_source graft_bench_harness graft-bench)
if(GRAFT_INSTALL)
  include(sdk/package/install.cmake)
endif()
