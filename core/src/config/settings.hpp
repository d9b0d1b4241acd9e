#pragma once

#include <graft/core/config.hpp>

namespace graft::detail {

/// One value as it was typed in a file, a variable or a flag, without quotes or comment.
struct Setting {
  std::string key;  ///< In lower case, after its section's name: "threads" or "route.gemm".
  std::string value;
  std::string origin;
  std::filesystem::path folder{};  ///< What a relative path starts from.
};

/// Stores the value and its origin. Throws ConfigError, whose text starts with the origin.
void apply(const Setting& setting, Config& config);

std::string trimmed(const std::string& text);
/// Trimmed, and in lower case.
std::string folded(const std::string& text);

[[noreturn]] void refuse(const std::string& origin, const std::string& cause);

/// The environment variable, unless it is unset or empty.
std::optional<std::string> variable(const char* name);

/// An entry of a backend list without the "?" that makes it optional.
inline std::string_view without_mark(std::string_view entry) {
  return entry.ends_with('?') ? entry.substr(0, entry.size() - 1) : entry;
}

}  // namespace graft::detail
