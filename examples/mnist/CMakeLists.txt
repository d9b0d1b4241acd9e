add_executable(graft-mnist main.cpp)
target_link_libraries(graft-mnist PRIVATE graft::nn graft::command_line)
add_dependencies(graft-mnist graft-native)
