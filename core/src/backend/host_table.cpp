#include "backend/host_table.hpp"

#include <fmt/format.h>

#include "backend/table.hpp"
#include "threads/cpu_budget.hpp"

namespace graft::detail {

Services::Services(const Config& config)
    : log(config), pool(config.threads == 0 ? cpu_budget() : config.threads) {}

HostTable::HostTable(std::shared_ptr<Services> services, const Config& config, std::string name)
    : services_(std::move(services)), name_(std::move(name)) {
  if (const auto section = config.plugins.find(name_); section != config.plugins.end()) {
    for (const auto& [key, value] : section->second) {
      settings_.push_back({key, value, config.origin_of(fmt::format("plugin.{}.{}", name_, key))});
    }
  }
  for (const Setting& setting : settings_) {
    setting_table_.push_back({setting.key.c_str(), setting.value.c_str(), setting.origin.c_str()});
  }
  if (!config.cache_dir.empty()) cache_dir_ = config.cache_dir / name_;

  table_.size = sizeof(table_);
  table_.thread_count = static_cast<std::uint32_t>(services_->pool.size());
  table_.state = this;
  table_.parallel_for = [](void* state, std::int64_t count, graft_task task, void* context) {
    static_cast<HostTable*>(state)->services_->pool.parallel_for(count, task, context);
  };
  table_.log = [](void* state, std::uint32_t level, const char* text) noexcept {
    const auto& self = *static_cast<HostTable*>(state);
    self.services_->log.write(LogLevel{level}, self.name_ + ": " + text_or_empty(text));
  };
  table_.settings = setting_table_.data();
  table_.setting_count = setting_table_.size();
  table_.cache_dir = cache_dir_.empty() ? nullptr : cache_dir_.c_str();
}

}  // namespace graft::detail
