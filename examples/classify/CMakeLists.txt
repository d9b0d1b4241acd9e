find_package(Stb REQUIRED)

add_executable(graft-classify main.cpp)
target_link_libraries(graft-classify PRIVATE graft::onnx Stb::Stb)
add_dependencies(graft-classify graft-native)
