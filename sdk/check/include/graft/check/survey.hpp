#pragma once

#include <chrono>
#include <graft/core/report.hpp>

namespace graft::check {

/// As `survey_plugins`, but each file is loaded in a forked child process. One that crashes there,
/// ends the process or is silent for `timeout` is rejected.
GRAFT_API std::vector<PluginInfo> survey(
    const Config& config, std::chrono::milliseconds timeout = std::chrono::seconds(20));

}  // namespace graft::check
