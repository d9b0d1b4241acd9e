cmake_minimum_required(VERSION 4.4)
project(first_operation LANGUAGES CXX)

# Within Graft's own build the target is there already.
if(NOT TARGET graft::core)
  find_package(graft REQUIRED)
endif()

add_executable(first-operation main.cpp)
target_link_libraries(first-operation PRIVATE graft::core)
