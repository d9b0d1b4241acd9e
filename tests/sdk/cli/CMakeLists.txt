find_package(nlohmann_json REQUIRED)

graft_add_test_plugin(cli_sample sample_plugin.cpp)
graft_add_test_plugin(cli_template ${PROJECT_SOURCE_DIR}/sdk/plugin/template/plugin.cpp)

graft_add_test_plugin(planted planted_plugin.cpp)

graft_add_test(cli
  SOURCES command_line_test.cpp graft_test.cpp models_test.cpp
  LIBRARIES graft::command_line graft::io nlohmann_json::nlohmann_json
  PLUGINS async cli_sample cli_template native planted reference)
target_compile_definitions(test-cli PRIVATE
  GRAFT_PROGRAM="$<TARGET_FILE:graft>"
  GRAFT_VERSION="${PROJECT_VERSION}")
add_dependencies(test-cli graft)
