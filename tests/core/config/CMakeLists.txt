graft_add_test(config SOURCES config_test.cpp LIBRARIES graft::core)
