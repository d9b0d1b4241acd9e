#pragma once

#include <graft/abi/plugin.h>

#include <array>
#include <graft/plugin/host.hpp>
#include <string>
#include <vector>

namespace graft::plugin {

struct Device {
  std::string name;
  std::uint32_t kind = GRAFT_DEVICE_CPU;
  std::uint64_t compute_units = 1;
  std::uint64_t memory_bytes = 0;
};

/// One instance of a plugin. Derive from it for settings, devices or shared state: the constructor
/// takes the Host, calls `offer` and fills in the fields below, or throws Unavailable.
class Backend {
 public:
  /// Hide this with the keys of the plugin's config section, in lower case.
  static constexpr std::array<const char*, 0> setting_keys{};

  explicit Backend(const Host& services) : host(services) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;

  Host host;
  std::vector<Device> devices;  ///< Every device found. None stands for the host's CPU.
  std::size_t chosen_device = 0;
  bool serial = false;  ///< Asks the host to make one call at a time.
  std::vector<graft_capability> capabilities;
};

/// A second base for a backend with its own memory space; graft_memory gives the rules.
/// A failure is an exception: OutOfMemoryError, DeviceLostError or any other.
class Memory {
 public:
  virtual ~Memory() = default;
  virtual std::uint32_t alignment() const = 0;
  virtual std::uint64_t largest_allocation() const = 0;
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  virtual void upload(graft_buffer target, const void* source, std::size_t bytes) = 0;
  virtual void download(void* target, graft_buffer source, std::size_t bytes) = 0;
};

/// A third base for a backend whose work is asynchronous; graft_queue gives the rules.
class Queue {
 public:
  virtual ~Queue() = default;
  virtual void wait() = 0;
};

/// A fourth base for a backend that can queue many kernels as one; graft_replay gives the rules.
class Replay {
 public:
  virtual ~Replay() = default;
  virtual void begin_recording() = 0;
  virtual void* end_recording() = 0;
  virtual void play(void* recording) = 0;
  virtual void discard(void* recording) noexcept = 0;
  virtual void copy(std::span<const graft_copy> copies) = 0;
};

}  // namespace graft::plugin
