graft_add_test_plugin(kit kit_plugin.cpp)
graft_add_test(kit
  SOURCES blas_layout_test.cpp kit_test.cpp
  LIBRARIES graft::core graft::plugin
  PLUGINS kit reference)

function(graft_add_mistake name words members)
  add_test(NAME kit-${name} COMMAND ${CMAKE_COMMAND}
    -DNAME=${name} -DWORDS=${words} "-DMEMBERS=${members}"
    -DCOMPILER=${CMAKE_CXX_COMPILER} -DROOT=${PROJECT_SOURCE_DIR}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/mistake.cmake)
endfunction()

set(run "void run(In<float>, Out<float>) const {}")
graft_add_mistake(run_not_const "write: void run" "void run(In<float>, Out<float>) {}")
graft_add_mistake(run_swapped "write: void run" "void run(Out<float>, In<float>) const {}")
graft_add_mistake(run_short "write: void run" "void run(In<float>) const {}")
graft_add_mistake(supports_not_static "write: static Support supports"
  "${run} Support supports(const Problem&) const { throw 0; }")
graft_add_mistake(supports_bool "write: static Support supports"
  "${run} static bool supports(const Problem&) { throw 0; }")
graft_add_mistake(constructor "constructor takes" "${run} explicit Mine(int) {}")
