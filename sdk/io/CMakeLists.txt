find_package(ZLIB REQUIRED)

graft_add_library(io SHARED src/idx.cpp)
target_link_libraries(graft_io PUBLIC graft::core PRIVATE fmt::fmt ZLIB::ZLIB)
