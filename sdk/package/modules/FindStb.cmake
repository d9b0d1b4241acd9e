# Debian's build of stb, as the target Stb::Stb.
include(FindPackageHandleStandardArgs)
find_path(Stb_INCLUDE_DIR stb/stb_image.h)
find_library(Stb_LIBRARY stb)
find_package_handle_standard_args(Stb REQUIRED_VARS Stb_LIBRARY Stb_INCLUDE_DIR)
if(Stb_FOUND AND NOT TARGET Stb::Stb)
  add_library(Stb::Stb UNKNOWN IMPORTED)
  set_target_properties(Stb::Stb PROPERTIES
    IMPORTED_LOCATION ${Stb_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${Stb_INCLUDE_DIR})
endif()
