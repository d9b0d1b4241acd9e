add_executable(graft-circles main.cpp)
target_link_libraries(graft-circles PRIVATE graft::nn graft::command_line)
add_dependencies(graft-circles graft-native)
