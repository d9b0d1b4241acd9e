# The programs of the bundle for a machine with a GPU. Unlike graft-bench, they need no C++ peer.
add_executable(graft-gpu-bench main.cpp models.cpp rows.cpp task.cpp)
target_link_libraries(graft-gpu-bench PRIVATE graft_bench_harness)

add_executable(graft-gpu-training training.cpp)
target_include_directories(graft-gpu-training PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(graft-gpu-training PRIVATE graft::command_line graft::nn fmt::fmt)
