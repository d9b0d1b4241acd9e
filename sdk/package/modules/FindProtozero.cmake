# protozero is only headers, and ships no CMake package.
include(FindPackageHandleStandardArgs)
find_path(Protozero_INCLUDE_DIR protozero/pbf_reader.hpp)
find_package_handle_standard_args(Protozero REQUIRED_VARS Protozero_INCLUDE_DIR)
