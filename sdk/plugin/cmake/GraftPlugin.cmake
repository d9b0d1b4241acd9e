# graft_add_plugin(NAME SOURCES...) makes the target graft-NAME, which builds graft-NAME.so.
function(graft_add_plugin name)
  set(target graft-${name})
  set(version_script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map")
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE graft::plugin)
  # Hidden visibility alone still exports the standard library's symbols.
  target_link_options(${target} PRIVATE "LINKER:--version-script=${version_script}" "LINKER:-z,defs")
  set_target_properties(${target} PROPERTIES
    PREFIX ""
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    INSTALL_RPATH "$ORIGIN"
    LINK_DEPENDS "${version_script}")
endfunction()
