graft_add_test(reference
  SOURCES layers_test.cpp programs_test.cpp
  LIBRARIES graft::core
  PLUGINS reference)
