cmake_minimum_required(VERSION 4.4)
project(fit_oscillator LANGUAGES CXX)

# Within Graft's own build the target is there already.
if(NOT TARGET graft::scalar)
  find_package(graft REQUIRED)
endif()

add_executable(fit-oscillator main.cpp)
target_link_libraries(fit-oscillator PRIVATE graft::scalar)
