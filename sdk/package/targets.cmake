# How Graft's libraries and programs are made and installed. The component "runtime" is what runs,
# and "sdk" is what people build with.

# graft_add_library(NAME KIND SOURCES...) makes graft::NAME, with its public headers in include/.
# A SHARED or INTERFACE one is installed, and known to find_package(graft) and pkg-config. A STATIC
# one serves only this tree: whoever linked it would need the packages that it is built with.
function(graft_add_library name kind)
  set(target graft_${name})
  add_library(${target} ${kind} ${ARGN})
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

  if(kind STREQUAL STATIC OR NOT GRAFT_INSTALL)
    return()
  endif()
  install(TARGETS ${target} EXPORT graft
    LIBRARY COMPONENT runtime NAMELINK_COMPONENT sdk
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY include/ TYPE INCLUDE COMPONENT sdk)
  set_property(GLOBAL APPEND PROPERTY graft_installed_libraries ${name})
endfunction()

# Installs a program, which finds Graft's libraries wherever the tree is moved.
function(graft_install_program target)
  if(GRAFT_INSTALL)
    file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/${libraries}")
    install(TARGETS ${target} COMPONENT runtime)
  endif()
endfunction()

# graft_keep_small(TARGET REGEX) optimises the matching sources for size, which halves them. It is for
# code that every application loads, and that runs once for a file, a plugin or a program.
function(graft_keep_small target regex)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX ${regex})
  set_source_files_properties(${sources} PROPERTIES
    COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>
    SKIP_PRECOMPILE_HEADERS ON)
endfunction()
