add_executable(graft-text main.cpp)
target_link_libraries(graft-text PRIVATE graft::nn graft::command_line)
add_dependencies(graft-text graft-native)
