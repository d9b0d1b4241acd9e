add_executable(graft-fine-tune main.cpp)
target_link_libraries(graft-fine-tune PRIVATE graft::command_line graft::nn graft::onnx)
add_dependencies(graft-fine-tune graft-native)
