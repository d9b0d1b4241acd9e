graft_add_library(command_line STATIC src/command_line.cpp src/json.cpp)
target_link_libraries(graft_command_line
  PUBLIC graft::core
  PRIVATE Boost::program_options fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(graft_command_line PRIVATE GRAFT_VERSION="${PROJECT_VERSION}")
