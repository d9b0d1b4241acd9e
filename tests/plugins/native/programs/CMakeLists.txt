graft_add_test(native-programs
  SOURCES epilogue_test.cpp functions_test.cpp
  LIBRARIES graft::core
  PLUGINS native)
