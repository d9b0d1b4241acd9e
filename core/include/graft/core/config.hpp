#pragma once

#include <graft/abi/host.h>

#include <filesystem>
#include <functional>
#include <graft/types/error.hpp>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace graft {

enum class LogLevel : std::uint32_t {
  off = 0,
  error = GRAFT_LOG_ERROR,
  warning = GRAFT_LOG_WARNING,
  info = GRAFT_LOG_INFO,
  debug = GRAFT_LOG_DEBUG,
};

/// The level's name in a config file.
GRAFT_API std::string_view name_of(LogLevel level);

/// The three flags that choose a config, as the user typed them.
struct ConfigFlags {
  std::optional<std::filesystem::path> config{};
  std::optional<std::string> backends{};
  std::optional<std::string> threads{};
};

/// A runtime's settings; docs/configuration.md explains each. One that is built in code ignores the
/// environment. Names are in lower case.
struct GRAFT_API Config {
  /// In order of preference. A name that ends in "?" is used if present; any other must load.
  std::vector<std::string> backends{"native"};
  /// Zero stands for the smaller of the CPU affinity and the cgroup quota.
  std::size_t threads = 0;
  /// Searched in order, before the installed folder.
  std::vector<std::filesystem::path> plugin_path{};
  /// Capabilities that compiled programs always split into simpler ones.
  std::vector<std::string> lower{};
  /// A capability's own order, in place of `backends`.
  std::map<std::string, std::vector<std::string>> routes{};
  /// Each plugin's section.
  std::map<std::string, std::map<std::string, std::string>> plugins{};
  /// For compiled kernels. Empty stands for none.
  std::filesystem::path cache_dir{};

  LogLevel log = LogLevel::off;
  /// Empty stands for stderr.
  std::filesystem::path log_file{};
  /// Takes the place of stderr and `log_file`. Called by one thread at a time.
  std::function<void(LogLevel, std::string_view)> log_sink{};

  /// The file that was read, if any.
  std::filesystem::path file{};
  /// Where each setting came from, such as "graft.ini:3" or "--threads". The keys are such as
  /// "threads", "route.gemm", "plugin.opencl" (its heading) and "plugin.opencl.device".
  std::map<std::string, std::string> origins{};

  /// The flags, over the GRAFT_ variables, over the file that the flags or GRAFT_CONFIG name.
  static Config load(const ConfigFlags& flags = {});

  /// The GRAFT_ variables over this file.
  static Config from_file(const std::filesystem::path& path);

  /// The text of a config file and nothing else. `path` names it in messages and anchors its paths.
  static Config parse(std::string_view text, const std::filesystem::path& path);

  /// The entry of `origins`, or "default".
  std::string origin_of(const std::string& key) const {
    const auto found = origins.find(key);
    return found == origins.end() ? "default" : found->second;
  }
};

}  // namespace graft
