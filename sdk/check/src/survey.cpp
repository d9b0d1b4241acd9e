#include <fmt/format.h>

#include <graft/check/survey.hpp>

#include "child.hpp"

namespace graft::check {
namespace {

// The first text of each message.
constexpr const char* kPlugin = "plugin";
constexpr const char* kDevice = "device";
constexpr const char* kCapability = "capability";

void tell(const PluginInfo& info, const Listener& send) {
  send({kPlugin, info.name, info.path, info.version, std::to_string(static_cast<int>(info.status)),
        info.reason, info.remedy});
  for (const DeviceInfo& device : info.devices) {
    send({kDevice, device.name, device.kind, std::to_string(device.compute_units),
          std::to_string(device.memory_bytes), device.chosen ? "chosen" : ""});
  }
  for (const auto& [id, tolerance] : info.capabilities) {
    send({kCapability, id, fmt::to_string(tolerance)});
  }
}

void hear(const Message& texts, PluginInfo& info) {
  if (texts[0] == kPlugin) {
    const auto status = static_cast<PluginStatus>(number_in<int>(texts[4]));
    info = {texts[1], texts[2], texts[3], status, texts[5], texts[6]};
  } else if (texts[0] == kDevice) {
    info.devices.push_back({texts[1], texts[2], number_in<std::uint64_t>(texts[3]),
                            number_in<std::uint64_t>(texts[4]), !texts[5].empty()});
  } else {
    info.capabilities.push_back({texts[1], number_in<double>(texts[2])});
  }
}

}  // namespace

std::vector<PluginInfo> survey(const Config& config, std::chrono::milliseconds timeout) {
  return survey_plugins(config, [&](const std::function<PluginInfo()>& load) {
    PluginInfo info;
    const std::optional<Accident> accident =
        run_in_child([&](const Listener& send) { tell(load(), send); },
                     [&](const Message& message) { hear(message, info); }, timeout);
    if (accident) throw Error("while loading, it " + accident->description);
    return info;
  });
}

}  // namespace graft::check
