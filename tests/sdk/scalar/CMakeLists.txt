graft_add_test(scalar
  SOURCES functions_test.cpp loops_test.cpp tape_test.cpp
  LIBRARIES graft::scalar Threads::Threads)

if(TARGET fit-oscillator)
  add_test(NAME example-fit-oscillator COMMAND fit-oscillator)
  set_tests_properties(example-fit-oscillator PROPERTIES
    PASS_REGULAR_EXPRESSION "stiffness 4\\.000, damping 0\\.300")
endif()

graft_add_test(agreement SOURCES agreement_test.cpp LIBRARIES graft::graph graft::scalar PLUGINS native)
