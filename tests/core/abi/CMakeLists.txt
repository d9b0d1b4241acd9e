# The pins, and each header by itself, as pedantic C99.
set(abi_folder ${PROJECT_SOURCE_DIR}/core/abi/include)
file(GLOB_RECURSE headers RELATIVE ${abi_folder} CONFIGURE_DEPENDS ${abi_folder}/*.h)
add_library(graft_abi_in_c OBJECT pins.c)
foreach(header IN LISTS headers)
  string(MAKE_C_IDENTIFIER ${header} name)
  file(CONFIGURE OUTPUT ${name}.c CONTENT "#include <${header}>\n")
  target_sources(graft_abi_in_c PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
endforeach()
target_include_directories(graft_abi_in_c PRIVATE ${abi_folder})
set_target_properties(graft_abi_in_c PROPERTIES C_STANDARD 99)
target_compile_options(graft_abi_in_c PRIVATE -pedantic-errors)

foreach(length shorter longer)
  graft_add_test_plugin(abi_${length} resized_plugin.c)
  target_compile_definitions(graft-abi_${length} PRIVATE LONGER=$<STREQUAL:${length},longer>)
  target_compile_options(graft-abi_${length} PRIVATE -Wno-unused-parameter)
endforeach()

graft_add_test(abi
  SOURCES abi_test.cpp
  LIBRARIES graft::check graft_abi_in_c
  PLUGINS abi_shorter abi_longer)
target_compile_definitions(test-abi PRIVATE GRAFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_test(NAME abi-clang COMMAND test-abi [clang])
find_program(GRAFT_CLANG clang++-22)
if(GRAFT_CLANG)
  block(PROPAGATE CMAKE_CXX_FLAGS_INIT)
    include(${PROJECT_SOURCE_DIR}/sdk/package/clang.cmake)
  endblock()
  set(kit ${PROJECT_SOURCE_DIR}/sdk/plugin)
  set(source ${PROJECT_SOURCE_DIR}/examples/plugins/matmul/plugin.cpp)
  set(plugin ${PROJECT_BINARY_DIR}/test-plugins/graft-abi_clang.so)
  add_custom_command(OUTPUT ${plugin}
    COMMAND ${GRAFT_CLANG} ${CMAKE_CXX_FLAGS_INIT} -std=c++23 -shared -fPIC
      -D_GLIBCXX_USE_CXX11_ABI=0 -D_GLIBCXX_DEBUG
      -I${abi_folder} -I${kit}/include -Wl,--version-script=${kit}/cmake/plugin.map
      -MD -MF abi_clang.d ${source} -o ${plugin}
    DEPENDS ${source} graft-abi_shorter
    DEPFILE abi_clang.d
    VERBATIM)
  add_custom_target(graft-abi_clang DEPENDS ${plugin})
  add_dependencies(test-abi graft-abi_clang)
else()
  message(STATUS "Graft leaves out the test abi-clang, which needs clang 22 (Debian: clang-22)")
  set_tests_properties(abi-clang PROPERTIES DISABLED ON)
endif()

get_property(names GLOBAL PROPERTY graft_bundled_plugins)
set(files "")
foreach(name IN LISTS names ITEMS tiny matmul c99 queued swish)
  if(TARGET graft-${name})
    list(APPEND files $<TARGET_FILE:graft-${name}>)
  endif()
endforeach()
add_test(NAME abi-exports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/exports.sh ${files})
