# find_package(graft) gives a target graft::NAME for each library, and graft_add_plugin.
include("${CMAKE_CURRENT_LIST_DIR}/graft-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/GraftPlugin.cmake")

foreach(graft_component IN LISTS graft_FIND_COMPONENTS)
  if(TARGET graft::${graft_component})
    set(graft_${graft_component}_FOUND TRUE)
  elseif(graft_FIND_REQUIRED_${graft_component})
    set(graft_FOUND FALSE)
    set(graft_NOT_FOUND_MESSAGE "This Graft has no graft::${graft_component}.")
  endif()
endforeach()
