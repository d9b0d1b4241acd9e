graft_add_library(plugin INTERFACE)
target_link_libraries(graft_plugin INTERFACE graft::abi)
include(cmake/GraftPlugin.cmake)
