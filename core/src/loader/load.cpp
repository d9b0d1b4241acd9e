#include "loader/load.hpp"

#include <fmt/format.h>

#include "loader/library.hpp"
#include "loader/process_state.hpp"
#include "spelling.hpp"

namespace graft {
namespace detail {
namespace {

void check_setting_keys(const graft_plugin& plugin, const graft_host& host, std::string_view name) {
  std::vector<std::string> keys;
  for (const char* const* key = plugin.setting_keys; key && *key; ++key) {
    keys.emplace_back(*key);
  }
  for (const graft_setting& setting : std::span(host.settings, host.setting_count)) {
    if (std::ranges::contains(keys, setting.key)) continue;
    throw ConfigError(
        fmt::format("{}: unknown key \"{}\" in [plugin.{}]{}", setting.origin, setting.key, name,
                    keys.empty() ? "; it has no settings" : suggest(setting.key, keys)));
  }
}

PluginInfo rejected(PluginInfo info, std::string reason) {
  info.status = PluginStatus::rejected;
  info.reason = std::move(reason);
  info.remedy = "Mend, reinstall or remove " + info.path.string() + ".";
  return info;
}

}  // namespace

Loaded load_plugin(const PluginFile& file, const Config& config,
                   const std::shared_ptr<Services>& services) {
  PluginInfo info{.name = file.name, .path = file.path};
  try {
    if (started_device_before_fork(file.path)) {
      info.status = PluginStatus::unavailable;
      info.reason = "its device belongs to the process that called fork";
      info.remedy = "Fork before the device's first use, or call exec.";
      return {info};
    }
    const ProcessStateGuard guard;
    const graft_plugin plugin = open_library(file.path);
    if (info.name.empty()) info.name = plugin.name;
    info.version = text_or_empty(plugin.version);
    auto host = std::make_unique<HostTable>(services, config, info.name);
    check_setting_keys(plugin, *host->get(), info.name);

    const graft_backend* backend = nullptr;
    Message message;
    const graft_status status = plugin.create(host->get(), &backend, &message);
    if (status == GRAFT_BAD_SETTING) throw ConfigError(message.str());
    if (status == GRAFT_UNAVAILABLE) {
      info.status = PluginStatus::unavailable;
      info.reason = message.str();
      info.remedy = "Check its device and driver.";
      return {info};
    }
    if (status != GRAFT_OK) throw Error("it failed to start: " + message.str());
    const auto instance = std::make_shared<Instance>(std::move(host), backend, info);
    if (instance->is_device()) note_device_start(file.path);
    return {instance->info(), instance};
  } catch (const ConfigError&) {
    throw;
  } catch (const std::exception& error) {
    return {rejected(info, error.what())};
  }
}

}  // namespace detail

std::string_view name_of(PluginStatus status) {
  constexpr std::string_view kNames[] = {"loaded", "unavailable", "rejected", "missing"};
  return kNames[static_cast<std::size_t>(status)];
}

std::vector<PluginInfo> survey_plugins(const Config& config, const Isolation& isolate) {
  const auto services = std::make_shared<detail::Services>(config);
  std::vector<PluginInfo> plugins;
  for (const detail::PluginFile& file : detail::find_plugin_files(detail::search_folders(config))) {
    const PluginInfo found{.name = file.name, .path = file.path};
    const auto winner = std::ranges::find(plugins, file.name, &PluginInfo::name);
    if (winner != plugins.end()) {
      plugins.push_back(detail::rejected(found, "it is shadowed by " + winner->path.string()));
      plugins.back().remedy = "To use it, rename it or put its folder first in plugin_path.";
      continue;
    }
    const auto load = [&] {
      try {
        return detail::load_plugin(file, config, services).info;
      } catch (const ConfigError& error) {
        PluginInfo info = detail::rejected(found, error.what());
        info.remedy = "Correct its section of the config.";
        return info;
      }
    };
    try {
      plugins.push_back(isolate ? isolate(load) : load());
    } catch (const Error& error) {
      plugins.push_back(detail::rejected(found, error.what()));
    }
  }
  return plugins;
}

}  // namespace graft
