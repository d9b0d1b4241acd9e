find_package(dlpack REQUIRED)

graft_add_test_plugin(async async_plugin.cpp)

graft_add_test(core
  SOURCES
    call_test.cpp coherence_test.cpp cpu_budget_test.cpp device_test.cpp pool_test.cpp
    recording_test.cpp routing_test.cpp tensor_test.cpp
    ${PROJECT_SOURCE_DIR}/core/src/threads/cpu_budget.cpp
    ${PROJECT_SOURCE_DIR}/core/src/threads/pool.cpp
  LIBRARIES graft::core dlpack::dlpack Threads::Threads
  PLUGINS async native reference)
target_include_directories(test-core PRIVATE ${PROJECT_SOURCE_DIR}/core/src)
