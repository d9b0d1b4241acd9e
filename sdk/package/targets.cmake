# How Graft's libraries and programs are made and installed. The component "runtime" is what runs,
# and "sdk" is what people build with.

# graft_add_library(NAME KIND [UNINSTALLED] SOURCES...) makes graft::NAME, with its public headers
# in include/. Unless it is UNINSTALLED, find_package(graft) and pkg-config know it too.
function(graft_add_library name kind)
  cmake_parse_arguments(PARSE_ARGV 2 library UNINSTALLED "" "")
  set(target graft_${name})
  add_library(${target} ${kind} ${library_UNPARSED_ARGUMENTS})
  add_library(graft::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  set(headers $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  if(kind STREQUAL INTERFACE)
    target_include_directories(${target} INTERFACE ${headers})
  else()
    target_include_directories(${target} PUBLIC ${headers} PRIVATE src)
  endif()
  if(kind STREQUAL SHARED)
    target_link_options(${target} PRIVATE "LINKER:-z,defs")
    set_target_properties(${target} PROPERTIES
      VERSION ${PROJECT_VERSION}
      SOVERSION ${PROJECT_VERSION_MAJOR}
      INSTALL_RPATH "$ORIGIN")
  endif()

  if(library_UNINSTALLED OR NOT GRAFT_INSTALL)
    return()
  endif()
  install(TARGETS ${target} EXPORT graft
    LIBRARY COMPONENT runtime NAMELINK_COMPONENT sdk
    ARCHIVE COMPONENT sdk
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY include/ TYPE INCLUDE COMPONENT sdk)
  set_property(GLOBAL APPEND PROPERTY graft_installed_libraries ${name})
  if(kind STREQUAL STATIC)
    # At the end of the folder, when it has been linked to all that it needs.
    cmake_language(EVAL CODE "cmake_language(DEFER CALL graft_export_run_time_files ${target})")
  endif()
endfunction()

# Whoever links a static library also links its private dependencies. Once installed, it names the
# files that they are at run time, so that nobody needs their development packages.
function(graft_export_run_time_files target)
  get_property(linked TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
  set(exported "")
  foreach(entry IN LISTS linked)
    string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" dependency ${entry})
    if(dependency MATCHES "^graft::" OR NOT TARGET ${dependency})
      list(APPEND exported ${entry})
      continue()
    endif()
    list(APPEND exported $<BUILD_INTERFACE:${entry}>)
    get_target_property(kind ${dependency} TYPE)
    if(kind STREQUAL INTERFACE_LIBRARY)
      continue()
    endif()
    get_target_property(file ${dependency} LOCATION)
    # libfmt.so.9.1.0 goes with the next update, and libfmt.so.9 stays.
    file(REAL_PATH ${file} file)
    string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" stable ${file})
    if(EXISTS ${stable})
      set(file ${stable})
    endif()
    list(APPEND exported $<INSTALL_INTERFACE:${file}>)
    set_property(TARGET ${target} APPEND PROPERTY graft_run_time_files ${file})
  endforeach()
  set_property(TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES ${exported})
endfunction()

# Installs a program, which finds Graft's libraries wherever the tree is moved.
function(graft_install_program target)
  if(GRAFT_INSTALL)
    file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/${libraries}")
    install(TARGETS ${target} COMPONENT runtime)
  endif()
endfunction()
