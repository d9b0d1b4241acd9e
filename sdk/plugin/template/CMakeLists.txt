cmake_minimum_required(VERSION 4.4)
set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build")
project(graft-plugin_name LANGUAGES CXX)

find_package(graft REQUIRED)

# Builds graft-plugin_name.so, which exports one symbol and does not link Graft's core.
graft_add_plugin(plugin_name plugin.cpp)
