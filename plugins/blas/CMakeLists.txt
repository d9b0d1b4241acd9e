find_package(OpenBLAS CONFIG REQUIRED)

graft_add_plugin(blas src/library.cpp src/plugin.cpp)
target_compile_definitions(graft-blas PRIVATE GRAFT_VERSION="${PROJECT_VERSION}")
# The library is opened, not linked: src/library.cpp says why.
target_include_directories(graft-blas SYSTEM PRIVATE ${OpenBLAS_INCLUDE_DIRS})
target_link_libraries(graft-blas PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
