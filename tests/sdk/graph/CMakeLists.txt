find_package(nlohmann_json REQUIRED)

graft_add_test_plugin(subset subset_plugin.cpp)
target_compile_definitions(graft-subset PRIVATE GRAFT_REFERENCE_PLUGIN="$<TARGET_FILE:graft-reference>")
add_dependencies(graft-subset graft-reference)

graft_add_test(graph
  SOURCES
    branch_test.cpp compiler_test.cpp derivatives_test.cpp donation_test.cpp loop_test.cpp mismatches.cpp
    operations_test.cpp placement_test.cpp random_graph_test.cpp replay_test.cpp
    quantised_test.cpp sorting_test.cpp tools_test.cpp transforms_test.cpp
  LIBRARIES graft::graph nlohmann_json::nlohmann_json Threads::Threads
  PLUGINS async native reference subset)
target_compile_definitions(test-graph PRIVATE GRAFT_PLUGIN_DIR="$<TARGET_FILE_DIR:graft-native>")

# Passes if the expression does not compile, with these words.
function(graft_add_mismatch name expression words)
  add_test(NAME typed-${name} COMMAND_EXPAND_LISTS COMMAND ${CMAKE_CXX_COMPILER} -std=c++23 -fsyntax-only
    "-I$<JOIN:$<TARGET_PROPERTY:graft_graph,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
    "-DMISMATCH=${expression}" ${CMAKE_CURRENT_SOURCE_DIR}/mismatches.cpp)
  set_tests_properties(typed-${name} PROPERTIES PASS_REGULAR_EXPRESSION "error: [^\n]*${words}")
endfunction()

graft_add_mismatch(sizes "two + three" "different sizes")
graft_add_mismatch(product "tall * three" "as many columns")
graft_add_mismatch(tags "two + elsewhere" "different backends")

if(TARGET graft-kmeans)
  foreach(backends native reference blas,native opencl)
    string(REGEX MATCH "[a-z]+" first ${backends})
    if(TARGET graft-${first})
      add_test(NAME kmeans-${first} COMMAND graft-kmeans --points 4000 --steps 3 --backends ${backends})
      # Unit variance in 16 dimensions.
      set_tests_properties(kmeans-${first} PROPERTIES PASS_REGULAR_EXPRESSION "is (15\\.[789]|16\\.[012])")
    endif()
  endforeach()
endif()
