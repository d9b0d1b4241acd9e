find_package(ZLIB REQUIRED)

graft_add_test(io SOURCES idx_test.cpp LIBRARIES graft::io ZLIB::ZLIB)
