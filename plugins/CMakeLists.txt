# The core looks for plugins in graft/ beside itself.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/graft)

add_subdirectory(native)
add_subdirectory(reference)
