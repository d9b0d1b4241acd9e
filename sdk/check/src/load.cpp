#include "load.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <graft/core/runtime.hpp>

namespace graft::check {
namespace {

bool is_file(const std::string& plugin) { return plugin.find_first_of("/.") != std::string::npos; }

std::string lower_case(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  return name;
}

/// The config with these backends, and nothing that names others but their sections.
Config with_backends(Config config, std::vector<std::string> backends) {
  config.backends = std::move(backends);
  config.origins["backends"] = "check";
  config.routes.clear();
  config.lower.clear();
  return config;
}

/// The config's sections for plugins that are not on its search path.
std::vector<std::string> sections_without_file(const Config& config) {
  std::vector<std::string> names;
  if (config.plugins.empty()) return names;
  const Runtime probe({.backends = {"reference"}, .threads = 1, .plugin_path = config.plugin_path});
  for (const auto& section : config.plugins) {
    const auto has_file = [&](const std::filesystem::path& folder) {
      std::error_code unreadable;
      return exists(folder / ("graft-" + section.first + ".so"), unreadable);
    };
    if (std::ranges::none_of(probe.report().searched, has_file)) names.push_back(section.first);
  }
  return names;
}

bool is_listed(const Config& config, const std::string& name) {
  const auto lists = [&](const std::vector<std::string>& entries) {
    return std::ranges::contains(entries, name) || std::ranges::contains(entries, name + "?");
  };
  return lists(config.backends) ||
         std::ranges::any_of(config.routes, [&](const auto& route) { return lists(route.second); });
}

Backend named(const Runtime& runtime, const std::string& name) {
  const Report& report = runtime.report();
  const auto info = std::ranges::find(report.plugins, name, &PluginInfo::name);
  if (info == report.plugins.end() || info->status == PluginStatus::loaded)
    return runtime.backend(name);
  const std::vector<std::string> folders(report.searched.begin(), report.searched.end());
  throw ConfigError(fmt::format("backend \"{}\" cannot load: {}\nSearched: {}\n{}", name,
                                info->reason, fmt::join(folders, ", "), info->remedy));
}

}  // namespace

Pair load_pair(const Options& options) {
  // All are optional, because the runtime's advice on a missing backend is to edit the config.
  std::vector<std::string> backends{"reference?"};
  for (const std::string& plugin : {options.plugin, options.reference}) {
    if (!is_file(plugin)) backends.push_back(lower_case(plugin) + "?");
  }
  // A runtime refuses the section of a plugin that it cannot find, unless that is optional. But a
  // file may lie anywhere, and its name is known only once it is loaded.
  const std::vector<std::string> strays = sections_without_file(options.config);
  for (const std::string& name : strays) {
    backends.push_back(name + "?");
  }
  const Runtime runtime(with_backends(options.config, backends));
  const auto load = [&](const std::string& plugin) {
    return is_file(plugin) ? runtime.load_plugin(plugin) : named(runtime, lower_case(plugin));
  };
  Pair pair{load(options.plugin), load(options.reference)};
  for (const std::string& name : strays) {
    if (name == pair.plugin.name() || name == pair.reference.name()) continue;
    if (is_listed(options.config, name)) continue;
    throw ConfigError(
        fmt::format(R"({0}: unknown backend "{1}" in [plugin.{1}]; the one being checked is "{2}")",
                    options.config.origin_of("plugin." + name), name, pair.plugin.name()));
  }
  return pair;
}

}  // namespace graft::check
