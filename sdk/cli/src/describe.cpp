#include "describe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <graft/capabilities/capability.hpp>

namespace graft::cli {
namespace {

std::string describe(const DeviceInfo& device) {
  std::string text =
      fmt::format("{} ({}, {} compute units", device.name, device.kind, device.compute_units);
  if (device.memory_bytes != 0) text += fmt::format(", {} MiB", device.memory_bytes >> 20);
  return text + (device.chosen ? ")" : "), not in use");
}

}  // namespace

std::string describe(const PluginInfo& plugin) {
  std::string text = plugin.name;
  if (!plugin.version.empty()) text += " " + plugin.version;
  text += fmt::format(": {}\n", name_of(plugin.status));
  if (!plugin.path.empty()) text += fmt::format("  file: {}\n", plugin.path.string());
  for (const DeviceInfo& device : plugin.devices) {
    text += fmt::format("  device: {}\n", describe(device));
  }
  if (!plugin.reason.empty()) text += fmt::format("  reason: {}\n", plugin.reason);
  if (!plugin.remedy.empty()) text += fmt::format("  remedy: {}\n", plugin.remedy);
  return text;
}

Json json_of(const PluginInfo& plugin) {
  Json devices = Json::array();
  for (const DeviceInfo& device : plugin.devices) {
    devices.push_back({{"name", device.name},
                       {"kind", device.kind},
                       {"compute_units", device.compute_units},
                       {"memory_bytes", device.memory_bytes},
                       {"chosen", device.chosen}});
  }
  return {{"name", plugin.name},
          {"path", plugin.path.string()},
          {"version", plugin.version},
          {"status", name_of(plugin.status)},
          {"reason", plugin.reason},
          {"remedy", plugin.remedy},
          {"devices", devices},
          {"capabilities", capability_names(plugin)},
          {"tolerances", tolerances(plugin)}};
}

std::vector<std::string> capability_names(const PluginInfo& plugin) {
  std::vector<std::string> names;
  for (const OfferedCapability& offered : plugin.capabilities) {
    const std::string_view name = capability_name(offered.id);
    if (!std::ranges::contains(names, name)) names.emplace_back(name);
  }
  return names;
}

std::map<std::string, double> tolerances(const PluginInfo& plugin) {
  std::map<std::string, double> loosest;
  for (const OfferedCapability& offered : plugin.capabilities) {
    if (offered.tolerance == 0) continue;
    double& tolerance = loosest[std::string(capability_name(offered.id))];
    tolerance = std::max(tolerance, offered.tolerance);
  }
  return loosest;
}

}  // namespace graft::cli
