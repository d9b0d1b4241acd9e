#pragma once

#include <graft/core.hpp>
#include <map>
#include <mutex>

#include "core/async_plugin.hpp"

namespace graft::test {

/// Counts what the plugin "async" logs.
class Events {
 public:
  /// A config whose log is counted here.
  Config config(std::vector<std::string> backends) const {
    return {.backends = std::move(backends),
            .plugin_path = {GRAFT_TEST_PLUGIN_DIR},
            .log = LogLevel::debug,
            .log_sink = [tally = tally_](LogLevel /*level*/, std::string_view text) {
              const std::lock_guard lock(tally->mutex);
              ++tally->counts[std::string(text)];
            }};
  }

  int operator[](const std::string& event) const { return count("async: " + event); }

  int count(const std::string& line) const {
    const std::lock_guard lock(tally_->mutex);
    return tally_->counts[line];
  }

 private:
  struct Tally {
    std::mutex mutex;
    std::map<std::string, int> counts;
  };
  std::shared_ptr<Tally> tally_ = std::make_shared<Tally>();
};

/// A runtime on "async" and then "reference".
struct AsyncRuntime {
  Events events;
  Runtime runtime{events.config({"async", "reference"})};
  Backend device = runtime.backend("async");
  Backend host = runtime.backend("reference");
  Handle<FaultyCopy> copy = runtime.require<FaultyCopy>();
};

}  // namespace graft::test
