#pragma once

#include <atomic>
#include <graft/kernel_source/binary_cache.hpp>
#include <graft/plugin/host.hpp>
#include <map>
#include <memory>
#include <mutex>

namespace graft::kernel_source {

/// Builds each distinct source once, or takes its binary from the disk. Callable from many threads,
/// of which only those that want the same program wait for each other.
class Compiler {
 public:
  /// `identity` holds all that a binary depends on beside its source: device, driver and options.
  Compiler(const plugin::Host& host, std::string identity)
      : host_(host), identity_(std::move(identity)), cache_(host.cache_dir()) {}
  virtual ~Compiler() = default;

 protected:
  /// Whatever a backend makes of a source.
  using Program = std::shared_ptr<void>;

  /// It lives as long as the compiler. `entry` names it in the log.
  void* program(const std::string& source, const std::string& entry);

 private:
  struct Slot {
    std::mutex mutex;
    Program program;
  };

  virtual Program compile(const std::string& source) const = 0;
  /// Null if the driver refuses the binary.
  virtual Program load(const std::string& binary) const = 0;
  /// Empty if the driver gives none.
  virtual std::string binary_of(void* program) const = 0;

  Program obtain(const std::string& source, const std::string& entry);
  void keep(const std::string& key, const std::string& binary);

  plugin::Host host_;
  std::string identity_;
  BinaryCache cache_;
  std::atomic<bool> has_warned_{false};
  std::mutex mutex_;
  std::map<std::string, Slot> slots_;  ///< By source.
};

}  // namespace graft::kernel_source
