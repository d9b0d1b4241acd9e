#pragma once

#include <graft/core/config.hpp>

namespace graft::detail {

struct PluginFile {
  std::string name;
  std::filesystem::path path;
};

/// The config's folders, then the installed one: absolute, and each once.
std::vector<std::filesystem::path> search_folders(const Config& config);

/// NAME in graft-NAME.so, in lower case. Empty for any other file.
std::string plugin_name(const std::filesystem::path& file);

/// Every plugin file in the folders, in the order in which they win.
std::vector<PluginFile> find_plugin_files(const std::vector<std::filesystem::path>& folders);

}  // namespace graft::detail
