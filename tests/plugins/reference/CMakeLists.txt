graft_add_test(reference
  SOURCES catalogue_test.cpp layers_test.cpp programs_test.cpp
  LIBRARIES graft::core
  PLUGINS reference)
