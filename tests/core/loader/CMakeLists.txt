set(plugins "")
foreach(fault none no_table short_table newer_abi failing_start no_backend no_device)
  string(TOUPPER FAULT_${fault} enumerator)
  graft_add_test_plugin(loader_${fault} faulty_plugin.c)
  target_compile_definitions(graft-loader_${fault} PRIVATE FAULT=${enumerator})
  list(APPEND plugins loader_${fault})
endforeach()

# A library that is no plugin, a plugin that cannot find its dependency, and one not linked to it.
add_library(graft-loader_no_entry MODULE dependency.c)
add_library(graft-loader_no_dependency MODULE dependent_plugin.c)
add_library(graft-loader_no_symbol MODULE dependent_plugin.c)
add_library(graft_absent SHARED dependency.c)
target_link_libraries(graft-loader_no_dependency PRIVATE graft_absent)
set_target_properties(graft_absent PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
foreach(plugin loader_no_entry loader_no_dependency loader_no_symbol)
  set_target_properties(graft-${plugin} PROPERTIES
    PREFIX ""
    SKIP_BUILD_RPATH ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-plugins)
  list(APPEND plugins ${plugin})
endforeach()

graft_add_test(loader SOURCES loader_test.cpp LIBRARIES graft::core PLUGINS reference ${plugins})
