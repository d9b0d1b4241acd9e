graft_add_test_plugin(faulty faulty_plugin.cpp)
graft_add_test_plugin(faulty_device faulty_device.cpp)

graft_add_test(check
  SOURCES suite_test.cpp
  LIBRARIES graft::check
  PLUGINS faulty faulty_device)
add_test(NAME check-whole COMMAND test-check [whole])

add_test(NAME check-command COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/command.sh
  $<TARGET_FILE:graft> $<TARGET_FILE:graft-faulty>)
