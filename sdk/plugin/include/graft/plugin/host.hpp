#pragma once

#include <graft/abi/host.h>

#include <atomic>
#include <cstddef>
#include <exception>
#include <graft/types/error.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace graft::plugin {

/// One line of the plugin's config section.
struct Setting {
  std::string_view key, value, origin;

  /// Refuses the value, with its file and line. `expected` is such as "a device's number".
  [[noreturn]] void reject(std::string_view expected) const {
    std::string text(origin);
    text.append(": ").append(key).append(" is \"").append(value);
    throw ConfigError(text.append("\", but must be ").append(expected));
  }
};

/// The services that the runtime lends to a backend. Cheap to copy.
class Host {
 public:
  explicit Host(const graft_host& table) : table_(&table) {}

  /// How many slots a parallel loop has.
  std::size_t thread_count() const { return table_->thread_count; }

  /// Calls `task(index, slot)` for each index below `count`, on the runtime's pool. No two tasks
  /// hold one slot at once, so it can pick their part of a workspace. Rethrows a task's exception.
  template <class Task>
  void parallel_for(std::int64_t count, const Task& task) const {
    if (count == 1) {
      task(std::int64_t{0}, std::size_t{0});
      return;
    }
    Loop<Task> loop{task};
    table_->parallel_for(table_->state, count, Loop<Task>::run, &loop);
    if (loop.failure) std::rethrow_exception(loop.failure);
  }

  /// `level` is GRAFT_LOG_ERROR, _WARNING, _INFO or _DEBUG.
  void log(std::uint32_t level, const std::string& text) const {
    table_->log(table_->state, level, text.c_str());
  }

  /// The setting with this key, which must be among the backend's `setting_keys`.
  std::optional<Setting> setting(std::string_view key) const {
    for (const graft_setting& line : std::span(table_->settings, table_->setting_count)) {
      if (line.key == key) return Setting{line.key, line.value, line.origin};
    }
    return std::nullopt;
  }

  /// This plugin's folder for compiled kernels, which may not exist yet. Empty if there is none.
  std::string_view cache_dir() const { return table_->cache_dir ? table_->cache_dir : ""; }

 private:
  template <class Task>
  struct Loop {
    const Task& task;
    std::atomic<bool> failed{false};
    std::exception_ptr failure{};

    static void run(void* context, std::int64_t index, std::uint32_t slot) noexcept {
      auto& loop = *static_cast<Loop*>(context);
      try {
        loop.task(index, std::size_t{slot});
      } catch (...) {
        if (!loop.failed.exchange(true)) loop.failure = std::current_exception();
      }
    }
  };

  const graft_host* table_;
};

}  // namespace graft::plugin
