#pragma once

#include "backend/instance.hpp"
#include "loader/search.hpp"

namespace graft::detail {

struct Loaded {
  PluginInfo info;
  std::shared_ptr<Instance> instance{};  ///< Null unless the status is `loaded`.
};

/// Makes an instance of one plugin; a file with an empty name goes by the plugin's own. A fault of
/// the plugin is in the result. A fault in its section of the config throws ConfigError.
Loaded load_plugin(const PluginFile& file, const Config& config,
                   const std::shared_ptr<Services>& services);

}  // namespace graft::detail
