#pragma once

#include <graft/abi/plugin.h>

#include <filesystem>

namespace graft::detail {

/// Loads a plugin's library for good, and returns its table. Throws Error, with the cause.
graft_plugin open_library(const std::filesystem::path& file);

}  // namespace graft::detail
