#pragma once

#include <atomic>
#include <graft/kernel_source/binary_cache.hpp>
#include <map>
#include <mutex>

#include "device.hpp"

namespace graft::opencl {

/// Builds each distinct source once, or takes its binary from the disk. Callable from many threads,
/// of which only those that want the same program wait for each other.
class Compiler {
 public:
  Compiler(cl_context context, const Device& device, const plugin::Host& host);

  /// A kernel object that is the caller's alone.
  OwnedKernel kernel(const std::string& source, const std::string& entry);

 private:
  struct Slot {
    std::mutex mutex;
    OwnedProgram program;
  };

  OwnedProgram obtain(const std::string& source, const std::string& entry);
  OwnedProgram compile(const std::string& source) const;
  /// Null if the driver refuses the binary.
  OwnedProgram load(const std::string& binary) const;
  void keep(const std::string& key, cl_program program);
  cl_int build(cl_program program) const;

  cl_context context_;
  const Device& device_;
  plugin::Host host_;
  std::string options_;
  kernel_source::BinaryCache cache_;
  std::atomic<bool> has_warned_{false};
  std::mutex mutex_;
  std::map<std::string, Slot> slots_;  ///< By source.
};

}  // namespace graft::opencl
