#pragma once

#include <graft/core/config.hpp>

namespace graft {

struct DeviceInfo {
  std::string name;
  std::string kind;  ///< "cpu", "gpu" or "accelerator".
  std::uint64_t compute_units = 0;
  std::uint64_t memory_bytes = 0;  ///< Zero if unknown.
  bool chosen = false;
};

struct OfferedCapability {
  std::string id;
  double tolerance = 0;  ///< The relative error that it declares, if looser than documented.
};

enum class PluginStatus {
  loaded,
  unavailable,  ///< It has no device here.
  rejected,     ///< The file is no usable plugin.
  missing,      ///< A config names it, and there is no such file.
};

/// What came of loading one plugin.
struct PluginInfo {
  std::string name{};
  std::filesystem::path path{};
  std::string version{};
  PluginStatus status = PluginStatus::missing;
  std::string reason{};  ///< Why it is not loaded.
  std::string remedy{};  ///< What the user can do about that.
  std::vector<DeviceInfo> devices{};
  std::vector<OfferedCapability> capabilities{};
};

/// The settings in force in a runtime.
struct Report {
  /// With `threads` resolved, and with only the loaded backends in `backends` and `routes`.
  Config config;
  /// The outcome for each backend that the config names.
  std::vector<PluginInfo> plugins;
  std::vector<std::filesystem::path> searched;
};

GRAFT_API std::string_view name_of(PluginStatus status);

/// Calls `load`, perhaps in another process, and returns its result. An Error rejects the file.
using Isolation = std::function<PluginInfo(const std::function<PluginInfo()>& load)>;

/// Loads every plugin file on the config's search path, whether or not the config names it.
GRAFT_API std::vector<PluginInfo> survey_plugins(const Config& config,
                                                 const Isolation& isolate = {});

}  // namespace graft
