#pragma once

#include <memory>

#include "log.hpp"
#include "threads/pool.hpp"

namespace graft::detail {

/// What all the backends of one runtime share.
struct Services {
  /// A config's zero threads become the CPU budget.
  explicit Services(const Config& config);

  Log log;
  ThreadPool pool;
};

/// The graft_host of one backend, with all that it points to.
class HostTable {
 public:
  HostTable(std::shared_ptr<Services> services, const Config& config, std::string name);
  HostTable(const HostTable&) = delete;
  HostTable& operator=(const HostTable&) = delete;

  const graft_host* get() const { return &table_; }

 private:
  struct Setting {
    std::string key, value, origin;
  };

  std::shared_ptr<Services> services_;
  std::string name_;
  std::string cache_dir_;
  std::vector<Setting> settings_;
  std::vector<graft_setting> setting_table_;
  graft_host table_{};
};

}  // namespace graft::detail
