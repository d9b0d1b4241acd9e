add_subdirectory(command_line)

add_executable(graft
  src/bench.cpp
  src/capabilities.cpp
  src/check.cpp
  src/config.cpp
  src/describe.cpp
  src/explain.cpp
  src/main.cpp
  src/models/distance.cpp
  src/models/routing_file.cpp
  src/models/tuner.cpp
  src/models/workload.cpp
  src/new_plugin.cpp
  src/plugins.cpp
  src/run.cpp
  src/table.cpp
  src/tune.cpp
  src/verify.cpp)
target_link_libraries(graft PRIVATE
  graft::check graft::command_line graft::onnx Boost::headers fmt::fmt nlohmann_json::nlohmann_json)
target_include_directories(graft PRIVATE src command_line/src ${CMAKE_CURRENT_BINARY_DIR})
graft_install_program(graft)

# The program carries the plugin template as string literals.
set(entries "")
foreach(name CMakeLists.txt plugin.cpp)
  set(file ${PROJECT_SOURCE_DIR}/sdk/plugin/template/${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  string(APPEND entries "{\"${name}\", R\"template(${text})template\"},\n")
endforeach()
file(CONFIGURE OUTPUT plugin_template.inc CONTENT "@entries@" @ONLY)
