if(NOT TARGET graft-opencl)
  return()
endif()
find_package(OpenCL REQUIRED)

graft_add_test(opencl
  SOURCES device_test.cpp driver.cpp kernels_test.cpp
  LIBRARIES graft::check graft::nn OpenCL::OpenCL ${CMAKE_DL_LIBS}
  PLUGINS native opencl reference subset)
target_compile_definitions(test-opencl PRIVATE CL_TARGET_OPENCL_VERSION=120)
set_target_properties(test-opencl PROPERTIES ENABLE_EXPORTS ON)

foreach(script conformance no_platform oclgrind)
  add_test(NAME opencl-${script}
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh $<TARGET_FILE:graft>)
endforeach()
set_tests_properties(opencl-oclgrind PROPERTIES SKIP_RETURN_CODE 77)
# PoCL's compiles take most of the time. The tests share its cache, and take turns to fill it.
set_tests_properties(opencl opencl-conformance opencl-no_platform opencl-oclgrind PROPERTIES
  ENVIRONMENT XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache)
set_tests_properties(opencl opencl-conformance PROPERTIES RESOURCE_LOCK pocl COST 100)
