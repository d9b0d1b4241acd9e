if(NOT GRAFT_BUILD_EXAMPLES)
  return()
endif()

foreach(name tiny matmul c99 queued)
  add_test(NAME example-${name} COMMAND graft check $<TARGET_FILE:graft-${name}>)
endforeach()

add_test(NAME example-swish-application COMMAND swish-application)
add_test(NAME example-swish-check COMMAND swish-check)
set_tests_properties(example-swish-application example-swish-check PROPERTIES
  ENVIRONMENT "GRAFT_PLUGIN_PATH=${PROJECT_BINARY_DIR}/example-plugins;GRAFT_BACKENDS=swish")
# -1 / (1 + e), 0, and 1 / (1 + 1 / e)
set_tests_properties(example-swish-application PROPERTIES
  PASS_REGULAR_EXPRESSION "^-0\\.268941\n0\n0\\.731059\n$")

add_test(NAME example-swish-unknown COMMAND graft check $<TARGET_FILE:graft-swish>)
set_tests_properties(example-swish-unknown PROPERTIES
  PASS_REGULAR_EXPRESSION "does not pass: there is nothing to compare[^\n]*acme.swish/1")

add_test(NAME docs-plugins COMMAND ${CMAKE_COMMAND}
  -DROOT=${PROJECT_SOURCE_DIR} -DGRAFT=$<TARGET_FILE:graft>
  -P ${CMAKE_CURRENT_SOURCE_DIR}/docs.cmake)

# The quickstart's promise, on the real data.
add_test(NAME example-mnist COMMAND graft-mnist --json)
set_tests_properties(example-mnist PROPERTIES
  PASS_REGULAR_EXPRESSION "\"test_accuracy\": ?0\\.(8[7-9]|9)" PROCESSORS 2)

if(TARGET graft-gan)
  find_package(nlohmann_json REQUIRED)
  find_package(PNG REQUIRED)
  graft_add_test(example-training SOURCES training_test.cpp
    LIBRARIES graft::nn nlohmann_json::nlohmann_json PNG::PNG)
  add_dependencies(test-example-training graft-circles graft-gan graft-mnist graft-text)
  target_compile_definitions(test-example-training PRIVATE
    GRAFT_PROGRAMS="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" $<$<TARGET_EXISTS:graft-mpi>:GRAFT_HAS_MPI>)
  if(TARGET graft-mpi)
    add_dependencies(test-example-training graft-mpi)
  endif()
endif()

if(TARGET graft-classify)
  find_package(nlohmann_json REQUIRED)
  find_package(Stb REQUIRED)
  graft_add_test(example-models SOURCES models_test.cpp LIBRARIES nlohmann_json::nlohmann_json Stb::Stb)
  target_compile_definitions(test-example-models PRIVATE
    GRAFT_CLASSIFY="$<TARGET_FILE:graft-classify>"
    GRAFT_FINE_TUNE="$<TARGET_FILE:graft-fine-tune>")
  add_dependencies(test-example-models graft-classify graft-fine-tune)
endif()
