graft_add_test(native
  SOURCES accuracy_test.cpp conformance_test.cpp setting_test.cpp threads_test.cpp
  LIBRARIES graft::check graft::core
  PLUGINS native reference)

# One test for each instruction set, so that those which the CPU lacks show as skipped.
foreach(target avx512 avx2 sse4 neon scalar)
  add_test(NAME native-${target} COMMAND test-native "[each_target]")
  set_tests_properties(native-${target} PROPERTIES
    ENVIRONMENT GRAFT_TEST_SIMD=${target}
    SKIP_REGULAR_EXPRESSION "skipped: this CPU lacks")
endforeach()
