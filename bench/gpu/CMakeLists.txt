# The programs of the bundle for a machine with a GPU. Unlike graft-bench, they need no C++ peer.
add_executable(graft-gpu-bench main.cpp models.cpp rows.cpp task.cpp)
add_executable(graft-gpu-problems problems.cpp)
add_executable(graft-gpu-training training.cpp)
foreach(program bench problems training)
  target_link_libraries(graft-gpu-${program} PRIVATE graft_bench_harness)
endforeach()
