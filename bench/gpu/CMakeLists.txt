# The programs of the bundle for a machine with a GPU. Unlike graft-bench, they need no C++ peer.
add_executable(graft-gpu-bench
  main.cpp
  rows.cpp
  ../src/measure.cpp
  ../src/peers/python.cpp
  ../src/report.cpp
  ../src/row.cpp
  ../src/rows/training.cpp)
# The bundle's script runs it in the folder of the Python files.
target_compile_definitions(graft-gpu-bench PRIVATE GRAFT_BENCH_WORKER="worker.py")
add_executable(graft-gpu-training training.cpp)

find_package(nlohmann_json REQUIRED)
foreach(program graft-gpu-bench graft-gpu-training)
  target_include_directories(${program} PRIVATE ../src ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(${program} PRIVATE
    graft::command_line graft::nn fmt::fmt nlohmann_json::nlohmann_json)
endforeach()
