graft_add_test(graph
  SOURCES compiler_test.cpp derivatives_test.cpp operations_test.cpp random_graph_test.cpp
  LIBRARIES graft::graph Threads::Threads
  PLUGINS async native reference)
