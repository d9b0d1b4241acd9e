if(TARGET first-operation)
  add_test(NAME first-operation COMMAND first-operation)
  set_tests_properties(first-operation PROPERTIES
    PASS_REGULAR_EXPRESSION "^0.1192\n0.2689\n0.5\n0.7311\n0.8808\n0.9526\n$")
endif()

set(routes dependencies optional_parts fetch_content)
if(GRAFT_INSTALL)
  list(APPEND routes moved_tree pkg_config new_plugin packages)
endif()
set(environment
  SOURCE=${PROJECT_SOURCE_DIR}
  BUILD=${PROJECT_BINARY_DIR}
  LIBDIR=${CMAKE_INSTALL_LIBDIR}
  CC=${CMAKE_C_COMPILER}
  CXX=${CMAKE_CXX_COMPILER}
  CMAKE_GENERATOR=${CMAKE_GENERATOR}
  CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER})
foreach(route IN LISTS routes)
  add_test(NAME install-${route} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${route}.sh)
  set_tests_properties(install-${route} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77)
endforeach()
# The longest test, which compiles the core and native again, should start first.
set_tests_properties(install-fetch_content PROPERTIES COST 100)
