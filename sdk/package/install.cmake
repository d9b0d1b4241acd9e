# What lets others find the installed libraries, and the packages that CPack makes of them.
include(CMakePackageConfigHelpers)

set(generated ${PROJECT_BINARY_DIR}/package)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/graft)

install(EXPORT graft NAMESPACE graft:: FILE graft-targets.cmake
  DESTINATION ${cmake_folder} COMPONENT sdk)
write_basic_package_version_file(${generated}/graft-config-version.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES
  ${CMAKE_CURRENT_LIST_DIR}/graft-config.cmake
  ${generated}/graft-config-version.cmake
  ${PROJECT_SOURCE_DIR}/sdk/plugin/cmake/GraftPlugin.cmake
  ${PROJECT_SOURCE_DIR}/sdk/plugin/cmake/plugin.map
  DESTINATION ${cmake_folder} COMPONENT sdk)
install(FILES LICENSE TYPE DOC COMPONENT runtime)

# Installs MODULE.pc for graft::LIBRARY. Its paths start from its own folder, so the tree can move.
function(graft_install_pkg_config module library)
  get_target_property(linked graft_${library} INTERFACE_LINK_LIBRARIES)
  string(REGEX MATCHALL "graft::[a-z_]+" requires "${linked}")
  list(TRANSFORM requires REPLACE "::" "-")
  list(JOIN requires " " requires)
  get_target_property(kind graft_${library} TYPE)
  if(library STREQUAL plugin)
    set(libs "-Wl,--version-script=\${libdir}/cmake/graft/plugin.map -Wl,-z,defs")
  elseif(NOT kind STREQUAL INTERFACE_LIBRARY)
    set(libs "-L\${libdir} -Wl,-rpath,\${libdir} -lgraft_${library}")
  endif()
  file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/graft.pc.in ${generated}/${module}.pc @ONLY)
  install(FILES ${generated}/${module}.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT sdk)
endfunction()

graft_install_pkg_config(graft core)
get_property(libraries GLOBAL PROPERTY graft_installed_libraries)
foreach(library IN LISTS libraries)
  graft_install_pkg_config(graft-${library} ${library})
endforeach()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

# One .tar.gz of everything, and one .deb for each component.
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The Graft authors")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "graft (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME graft)
# dpkg-shlibdeps cannot date a libstdc++ that came from elsewhere with its compiler.
set(CPACK_DEBIAN_RUNTIME_PACKAGE_DEPENDS "libstdc++6 (>= 16)")
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "The libraries, the graft command and the native backend.")
set(CPACK_DEBIAN_SDK_PACKAGE_NAME graft-dev)
set(CPACK_DEBIAN_SDK_DESCRIPTION "Headers, CMake and pkg-config files for applications and plugins.")
# graft check compares with it.
set(CPACK_DEBIAN_SDK_PACKAGE_RECOMMENDS graft-plugin-reference)
# The plugin opens OpenBLAS at run time, where no tool sees it.
set(CPACK_DEBIAN_PLUGIN-BLAS_PACKAGE_DEPENDS "${CPACK_DEBIAN_PACKAGE_DEPENDS}, libopenblas0-pthread")
get_property(plugins GLOBAL PROPERTY graft_bundled_plugins)
foreach(plugin IN LISTS plugins)
  string(TOUPPER ${plugin} component)
  set(CPACK_DEBIAN_PLUGIN-${component}_DESCRIPTION "The ${plugin} backend.")
endforeach()
include(CPack)
