#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <graft/kernel_source/devices.hpp>
#include <graft/plugin/status.hpp>
#include <memory>

namespace graft::kernel_source {
namespace {

std::size_t named_device(const std::vector<Candidate>& devices, const plugin::Setting& setting) {
  std::size_t number = 0;
  const char* end = std::to_address(setting.value.end());
  const auto [stop, error] = std::from_chars(std::to_address(setting.value.begin()), end, number);
  if (error == std::errc{} && stop == end && number < devices.size()) return number;
  std::string choices;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    choices += fmt::format("{} {} for \"{}\"", i == 0 ? "" : ",", i, devices[i].name);
  }
  setting.reject("a device's number:" + choices);
}

std::size_t best_device(const std::vector<Candidate>& devices) {
  const auto merit = [](const Candidate& device) {
    return std::tuple(device.obstacle.empty(), device.kind == GRAFT_DEVICE_GPU,
                      device.kind != GRAFT_DEVICE_CPU, device.compute_units);
  };
  return std::ranges::max_element(devices, {}, merit) - devices.begin();
}

}  // namespace

std::size_t choose_device(const std::vector<Candidate>& devices, const plugin::Host& host) {
  const std::optional<plugin::Setting> setting = host.setting("device");
  const std::size_t chosen = setting ? named_device(devices, *setting) : best_device(devices);
  const Candidate& device = devices[chosen];
  if (device.obstacle.empty()) return chosen;
  throw plugin::Unavailable(fmt::format("device \"{}\" {}", device.name, device.obstacle));
}

}  // namespace graft::kernel_source
