# Outside Graft's own plugin folder, so that only a config which names this one finds them.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/example-plugins)

graft_add_plugin(tiny tiny/plugin.cpp)
graft_add_plugin(matmul matmul/plugin.cpp)
graft_add_plugin(c99 c99/plugin.c)
set_target_properties(graft-c99 PROPERTIES C_STANDARD 99)
graft_add_plugin(queued queued/plugin.cpp)

graft_add_plugin(swish swish/plugin.cpp)
add_executable(swish-application swish/application.cpp)
target_link_libraries(swish-application PRIVATE graft::core)
add_executable(swish-check swish/check.cpp)
target_link_libraries(swish-check PRIVATE graft::check)
