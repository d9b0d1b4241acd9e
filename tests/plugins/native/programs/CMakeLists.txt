graft_add_test(native-programs SOURCES functions_test.cpp LIBRARIES graft::core PLUGINS native)
