#include <fmt/format.h>
#include <fmt/ranges.h>

#include <graft/core/runtime.hpp>

#include "commands.hpp"
#include "describe.hpp"
#include "table.hpp"

namespace graft::cli {
namespace {

std::vector<std::string> texts_of(const std::vector<std::filesystem::path>& paths) {
  return {paths.begin(), paths.end()};
}

std::string listed(const std::vector<std::string>& items) {
  return fmt::to_string(fmt::join(items, ", "));
}

/// Each key with its value and its origin.
Table settings(const Config& config) {
  Table table;
  const auto add = [&](const std::string& key, const std::string& value) {
    table.push_back({key, value.empty() ? "(none)" : value, config.origin_of(key)});
  };
  add("backends", listed(config.backends));
  add("threads", std::to_string(config.threads));
  add("plugin_path", listed(texts_of(config.plugin_path)));
  add("lower", listed(config.lower));
  add("log", std::string(name_of(config.log)));
  add("log_file", config.log_file.string());
  add("cache_dir", config.cache_dir.string());
  for (const auto& [capability, backends] : config.routes) {
    add("route." + capability, listed(backends));
  }
  for (const auto& [plugin, section] : config.plugins) {
    for (const auto& [key, value] : section) {
      add(fmt::format("plugin.{}.{}", plugin, key), value);
    }
  }
  return table;
}

Json document_of(const Report& report) {
  const Config& config = report.config;
  Json origins = Json::object();
  for (const auto& row : settings(config)) {
    origins[row.front()] = row.back();
  }
  Json outcomes = Json::array();
  for (const PluginInfo& plugin : report.plugins) {
    outcomes.push_back(json_of(plugin));
  }
  return {{"backends", config.backends},
          {"threads", config.threads},
          {"routes", config.routes},
          {"lower", config.lower},
          {"plugin_path", texts_of(config.plugin_path)},
          {"log", name_of(config.log)},
          {"log_file", config.log_file.string()},
          {"cache_dir", config.cache_dir.string()},
          {"plugin_settings", config.plugins},
          {"origins", origins},
          {"searched", texts_of(report.searched)},
          {"plugins", outcomes}};
}

}  // namespace

int config(CommandLine& line) {
  line.parse();
  const Runtime runtime{line.config()};
  const Report& report = runtime.report();
  if (line.json()) {
    print_document(document_of(report));
    return 0;
  }
  Table table = settings(report.config);
  table.insert(table.begin(), {"Setting", "Value", "From"});
  fmt::print("{}\nSearched for plugins: {}\n\n", aligned(table), listed(texts_of(report.searched)));
  for (const PluginInfo& plugin : report.plugins) {
    fmt::print("{}", describe(plugin));
  }
  return 0;
}

}  // namespace graft::cli
