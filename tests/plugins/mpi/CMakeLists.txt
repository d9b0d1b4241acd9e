if(NOT TARGET graft-mpi)
  return()
endif()

graft_add_test(mpi SOURCES mpi_test.cpp LIBRARIES graft::graph PLUGINS mpi native)
add_test(NAME mpi-check COMMAND graft check mpi)
add_test(NAME mpi-launched COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/launched.sh $<TARGET_FILE:test-mpi>)
add_test(NAME mpi-listed
  COMMAND mpirun --allow-run-as-root --oversubscribe -n 2 $<TARGET_FILE:graft> plugins --in-process)
set_tests_properties(mpi-launched mpi-listed PROPERTIES PROCESSORS 2)
