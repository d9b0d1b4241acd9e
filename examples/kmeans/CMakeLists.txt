add_executable(graft-kmeans main.cpp)
target_link_libraries(graft-kmeans PRIVATE graft::graph graft::command_line)
add_dependencies(graft-kmeans graft-native)
