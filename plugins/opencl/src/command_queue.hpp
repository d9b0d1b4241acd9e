#pragma once

#include <graft/abi/types.h>

#include <array>
#include <span>
#include <vector>

#include "api.hpp"

namespace graft::opencl {

/// The device's one in-order queue. The host never overlaps the calls that use it, but for `get`.
class CommandQueue {
 public:
  CommandQueue(cl_context context, cl_device_id device);

  cl_command_queue get() const { return queue_.get(); }

  /// Calls `enqueue(queue, event)`, which returns a status, and lets the device start on it.
  template <class Enqueue>
  void submit(std::string_view call, const Enqueue& enqueue) {
    cl_event event = nullptr;
    const cl_int status = enqueue(get(), &event);
    watch(OwnedEvent(event));
    check(status, call);
    check(clFlush(get()), "clFlush");
  }

  void upload(graft_buffer target, std::span<const std::byte> source);
  void download(std::span<std::byte> target, graft_buffer source) const;

  /// Returns when the queue is empty, and throws the first failure since the last wait.
  void wait();

 private:
  // Enough to keep a device busy. With this many commands pending, the host waits for the oldest.
  static constexpr std::size_t kMostPending = 1024;

  void watch(OwnedEvent event);
  void retire_oldest();

  /// Copies of small uploads, which the queue reads later.
  std::vector<std::byte> staging_;
  std::size_t staged_ = 0;
  OwnedQueue queue_;
  /// A ring of events, since only its event need tell that a command failed.
  std::array<OwnedEvent, kMostPending> pending_;
  std::size_t watched_ = 0, retired_ = 0;
  cl_int first_failure_ = CL_SUCCESS;
};

inline cl_mem memory_of(graft_buffer buffer) { return static_cast<cl_mem>(buffer.memory); }

}  // namespace graft::opencl
