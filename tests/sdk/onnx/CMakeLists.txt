find_package(Protozero REQUIRED)
target_include_directories(graft_test_support SYSTEM PUBLIC ${Protozero_INCLUDE_DIR})

graft_add_test(onnx
  SOURCES model_test.cpp operators_test.cpp refusal_test.cpp
  LIBRARIES graft::onnx Threads::Threads
  PLUGINS native)
target_compile_definitions(test-onnx PRIVATE
  GRAFT_OPERATORS_PAGE="${PROJECT_SOURCE_DIR}/docs/onnx-operators.md")

graft_add_test(onnx-nodes SOURCES node_test.cpp LIBRARIES graft::onnx PLUGINS native)

graft_add_test(onnx-mnist SOURCES mnist_test.cpp LIBRARIES graft::onnx PLUGINS native)
set_tests_properties(onnx-mnist PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped: ")

# An application may have its own protobuf, protozero and ONNX.
add_test(NAME onnx-symbols COMMAND ${CMAKE_NM} --dynamic --demangle $<TARGET_FILE:graft_onnx>)
set_tests_properties(onnx-symbols PROPERTIES
  PASS_REGULAR_EXPRESSION "graft::onnx::Model::load"
  FAIL_REGULAR_EXPRESSION "protobuf;protozero;[^:]onnx::")
