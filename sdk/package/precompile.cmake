# Precompiled headers. <filesystem> and <chrono> bring in <format>, and take two seconds to parse.

set(graft_standard_headers
  <algorithm> <chrono> <filesystem> <functional> <map> <memory> <mutex> <optional> <ranges> <span>
  <string> <vector>)

# With its time inside, ccache could never reuse one.
add_compile_options("$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

# graft_precompile(TARGET...) serves those that exist. It pays from about five sources on.
function(graft_precompile)
  foreach(target IN LISTS ARGN)
    if(TARGET ${target})
      target_precompile_headers(${target} PRIVATE ${graft_standard_headers} <fmt/format.h>)
    endif()
  endforeach()
endfunction()
