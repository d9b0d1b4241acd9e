#pragma once

#include <graft/core/config.hpp>
#include <mutex>

namespace graft::detail {

/// A runtime's log: the application's sink, else the config's file, else stderr.
class Log {
 public:
  /// Throws ConfigError if the file cannot be opened.
  explicit Log(const Config& config);

  /// Drops the line if the sink throws: plugins log through the C ABI.
  void write(LogLevel level, std::string_view text) const noexcept;

 private:
  LogLevel level_;
  std::function<void(LogLevel, std::string_view)> sink_;
  mutable std::mutex mutex_;
};

}  // namespace graft::detail
