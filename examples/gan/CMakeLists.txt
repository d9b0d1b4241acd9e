add_executable(graft-gan main.cpp)
target_link_libraries(graft-gan PRIVATE graft::nn graft::command_line PNG::PNG)
add_dependencies(graft-gan graft-native)
