# Compiles a plugin whose kernel has the MEMBERS given, and expects one short error with the WORDS.
file(WRITE ${NAME}.cpp "#include <graft/plugin.hpp>
struct Mine : graft::plugin::Implements<graft::Relu> { ${MEMBERS} };
GRAFT_PLUGIN(\"mine\", \"1\", Mine)
")
execute_process(
  COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C ${COMPILER} -std=c++23 -fsyntax-only
    -I${ROOT}/core/abi/include -I${ROOT}/sdk/plugin/include ${NAME}.cpp
  ERROR_VARIABLE output)

string(REGEX MATCHALL "error:" errors "${output}")
string(REGEX MATCHALL "\n" lines "${output}")
list(LENGTH errors error_count)
list(LENGTH lines line_count)
# Most of the lines say where the template was instantiated. All must fit a screen.
if(NOT error_count EQUAL 1 OR line_count GREATER 40 OR NOT output MATCHES "error:[^\n]*${WORDS}")
  message(FATAL_ERROR "Expected one short error that says \"${WORDS}\", and got:\n${output}")
endif()
