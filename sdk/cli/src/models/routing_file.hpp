// The text of the config that `graft tune` writes.
#pragma once

#include <graft/core/config.hpp>

namespace graft::cli {

/// The part of a config that says where work runs.
struct Routing {
  std::vector<std::string> backends{};
  std::map<std::string, std::vector<std::string>> routes{};
  std::vector<std::string> lower{};

  friend bool operator==(const Routing&, const Routing&) = default;
};

/// On one line, such as "backends = native; gemm = blas, native".
std::string to_string(const Routing& routing);

/// A config's text with this routing in place of its own, under these comments in place of any that
/// an earlier call wrote. Every other line stays as it is.
std::string with_routing(std::string_view text, const Routing& routing,
                         const std::vector<std::string>& comments);

/// The text of what a new file needs besides: the threads, if chosen, and the plugins' folders and
/// settings.
std::string other_settings(const Config& config);

}  // namespace graft::cli
