graft_add_test(native-streams SOURCES streams_test.cpp LIBRARIES graft::core PLUGINS native)
