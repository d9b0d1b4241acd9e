if(NOT TARGET graft-blas)
  return()
endif()

graft_add_test(blas SOURCES blas_test.cpp LIBRARIES graft::core PLUGINS blas)
# Three threads cut every size unevenly.
add_test(NAME check-blas COMMAND graft check blas --threads 3)

# OpenBLAS loads once in a process, so an application that links it needs a program of its own.
find_package(OpenBLAS CONFIG REQUIRED)
graft_add_test(blas-beside
  SOURCES beside_test.cpp
  LIBRARIES graft::core ${OpenBLAS_LIBRARIES}
  PLUGINS blas)
target_include_directories(test-blas-beside SYSTEM PRIVATE ${OpenBLAS_INCLUDE_DIRS})
