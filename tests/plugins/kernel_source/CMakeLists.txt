graft_add_test(kernel-source
  SOURCES generator_test.cpp runtime_test.cpp
  LIBRARIES graft::kernel_source)
target_compile_definitions(test-kernel-source PRIVATE GRAFT_CXX_COMPILER="${CMAKE_CXX_COMPILER}")
