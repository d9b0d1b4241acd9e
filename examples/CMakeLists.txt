add_subdirectory(first_operation)
add_subdirectory(mnist)
add_subdirectory(plugins)
