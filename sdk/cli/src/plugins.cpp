#include <fmt/format.h>

#include <graft/check/survey.hpp>

#include "commands.hpp"
#include "describe.hpp"

namespace graft::cli {
namespace {

constexpr std::size_t kColumns = 100;

void print_capabilities(const PluginInfo& plugin) {
  if (plugin.status != PluginStatus::loaded) return;
  std::string line = "  capabilities:";
  for (const std::string& name : capability_names(plugin)) {
    if (line.size() + 1 + name.size() > kColumns) {
      fmt::print("{}\n", line);
      line = "   ";
    }
    line += " " + name;
  }
  fmt::print("{}\n", line);
  for (const auto& [name, tolerance] : tolerances(plugin)) {
    fmt::print("  accuracy: {} has a relative error of up to {}\n", name, tolerance);
  }
}

}  // namespace

int plugins(CommandLine& line) {
  const bool& in_process =
      line.flag("in-process", "start no child process, for a debugger or under mpirun");
  line.parse();
  const std::vector<PluginInfo> found =
      in_process ? survey_plugins(line.config()) : graft::check::survey(line.config());
  if (line.json()) {
    Json list = Json::array();
    for (const PluginInfo& plugin : found) {
      list.push_back(json_of(plugin));
    }
    print_document({{"plugins", list}});
    return 0;
  }
  for (const PluginInfo& plugin : found) {
    fmt::print("{}", describe(plugin));
    print_capabilities(plugin);
  }
  if (found.empty()) {
    fmt::print("No file graft-NAME.so was found. Add its folder to GRAFT_PLUGIN_PATH.\n");
  }
  return 0;
}

}  // namespace graft::cli
