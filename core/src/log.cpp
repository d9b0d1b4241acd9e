#include "log.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

namespace graft::detail {
namespace {

std::shared_ptr<std::FILE> open_log(const Config& config) {
  if (config.log_file.empty()) return {stderr, [](std::FILE* /*unowned*/) {}};
  std::FILE* file = std::fopen(config.log_file.c_str(), "ae");
  if (!file) {
    throw ConfigError(fmt::format("{}: cannot open the log file {}: {}",
                                  config.origin_of("log_file"), config.log_file.string(),
                                  std::generic_category().message(errno)));
  }
  return {file, [](std::FILE* owned) { std::fclose(owned); }};
}

}  // namespace

Log::Log(const Config& config) : level_(config.log), sink_(config.log_sink) {
  if (sink_ || level_ == LogLevel::off) return;
  sink_ = [file = open_log(config)](LogLevel /*level*/, std::string_view text) {
    fmt::print(file.get(), "graft: {}\n", text);
    std::fflush(file.get());
  };
}

void Log::write(LogLevel level, std::string_view text) const noexcept {
  if (level == LogLevel::off || level > level_) return;
  try {
    const std::lock_guard lock(mutex_);
    sink_(level, text);
  } catch (...) {  // NOLINT(bugprone-empty-catch): there is nowhere left to report it.
  }
}

}  // namespace graft::detail
