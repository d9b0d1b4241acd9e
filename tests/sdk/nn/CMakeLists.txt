graft_add_test(nn
  SOURCES
    checkpoint_test.cpp misfits.cpp network_test.cpp progress_test.cpp pytorch_test.cpp
    random_network_test.cpp training_test.cpp typed_test.cpp
  LIBRARIES graft::nn
  PLUGINS async native reference subset)
target_compile_definitions(test-nn PRIVATE GRAFT_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

add_test(NAME nn-misfits COMMAND_EXPAND_LISTS
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/misfits.sh ${CMAKE_CXX_COMPILER}
    "-I$<JOIN:$<TARGET_PROPERTY:graft_nn,INTERFACE_INCLUDE_DIRECTORIES>,;-I>")

if(TARGET graft-mpi)
  add_executable(test-nn-parallel parallel_test.cpp)
  target_link_libraries(test-nn-parallel PRIVATE graft_test_support graft::nn)
  target_compile_options(test-nn-parallel PRIVATE -O0)
  add_dependencies(test-nn-parallel graft-mpi graft-native)
  add_test(NAME nn-parallel
    COMMAND mpirun --allow-run-as-root --oversubscribe -n 3 $<TARGET_FILE:test-nn-parallel>)
  set_tests_properties(nn-parallel PROPERTIES PROCESSORS 2 TIMEOUT 120)
endif()
