#pragma once

#include <span>
#include <string>
#include <string_view>

namespace graft::detail {

/// The end of a message about an unknown name: `; did you mean "native"?` if a known one is near,
/// else the known ones, or nothing if there are none.
std::string suggest(std::string_view name, std::span<const std::string> known);

}  // namespace graft::detail
