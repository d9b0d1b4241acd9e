// What came of loading a plugin, as `graft plugins` and `graft config` show it.
#pragma once

#include <graft/core/report.hpp>

#include "json.hpp"

namespace graft::cli {

/// A line with its name, status and file, then indented lines with its devices or its fault.
std::string describe(const PluginInfo& plugin);

Json json_of(const PluginInfo& plugin);

/// Each capability's name once, however many ways the plugin has to run it.
std::vector<std::string> capability_names(const PluginInfo& plugin);

/// The loosest relative error declared for each capability that has one.
std::map<std::string, double> tolerances(const PluginInfo& plugin);

}  // namespace graft::cli
