# What Graft promises to the process that it lives in.
graft_add_test(faults
  SOURCES faults_test.cpp guest_test.cpp
  LIBRARIES graft::graph Threads::Threads
  PLUGINS async native reference)
