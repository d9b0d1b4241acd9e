find_package(ZLIB REQUIRED)

graft_add_test(io
  SOURCES convert_test.cpp formats_test.cpp idx_test.cpp write_test.cpp
  LIBRARIES graft::io Threads::Threads ZLIB::ZLIB)
target_compile_definitions(test-io PRIVATE GRAFT_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
