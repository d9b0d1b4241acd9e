graft_add_test(nn SOURCES nn_test.cpp LIBRARIES graft::nn PLUGINS async native reference subset)
