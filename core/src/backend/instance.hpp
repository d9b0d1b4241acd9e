#pragma once

#include <graft/abi/plugin.h>

#include <functional>
#include <graft/core/report.hpp>
#include <span>

#include "backend/fork.hpp"
#include "backend/host_table.hpp"
#include "backend/table.hpp"

namespace graft::detail {

class WorkspacePool;

/// The work queued between two waits. It succeeds or fails as one, and every result holds on to its
/// batch, so a failure reaches each reader, whichever thread met it first.
struct Batch {
  std::atomic<bool> failed{false};
  std::exception_ptr error;  ///< Set before `failed`.
};

/// Null for work that has finished.
using BatchPtr = std::shared_ptr<const Batch>;

inline bool has_failed(const BatchPtr& batch) { return batch && batch->failed; }

/// One instance of a plugin. Every call into it goes through here, to be serialised as the plugin
/// asks and to have its status turned into an exception.
class Instance : public std::enable_shared_from_this<Instance> {
 public:
  /// Takes over `backend`, and completes `info` from it. Throws Error if its tables are unsound.
  Instance(std::unique_ptr<HostTable> host, const graft_backend* backend, PluginInfo info);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  const PluginInfo& info() const { return info_; }
  std::span<const graft_capability> capabilities() const { return capabilities_; }
  bool is_lost() const { return lost_.load(std::memory_order_acquire) || is_inherited(); }
  /// Whether it works on anything but the host's own processors and memory.
  bool is_device() const { return is_device_; }
  bool is_serial() const { return (backend_.table.flags & GRAFT_BACKEND_SERIAL) != 0; }

  /// The memory space that it works in: itself, or null for host memory.
  Instance* space() { return memory_.allocate ? this : nullptr; }
  std::uint32_t alignment() const;

  /// Makes a call that does not use the queue. `function` takes a graft_message* and returns a
  /// status, which is thrown as an error about `operation` unless it is GRAFT_OK.
  template <class Function>
  void call(std::string_view operation, const Function& function) {
    const auto turn = take_turn(false);
    invoke(operation, function);
  }

  /// Likewise for work on the queue, unless an input's batch has failed.
  template <class Function>
  BatchPtr submit(std::string_view operation, std::span<const BatchPtr> inputs,
                  const Function& function) {
    const auto turn = take_turn(true);
    for (const BatchPtr& input : inputs) {
      if (has_failed(input)) std::rethrow_exception(input->error);
    }
    invoke(operation, function);
    return batch_;
  }

  /// Makes a clean-up call, which even a lost device gets.
  void clean_up(void (*function)(void*), void* state);

  /// Throws if the work that it waited for failed.
  void wait();

  void* allocate(std::size_t bytes);
  void release(void* memory) noexcept;
  BatchPtr upload(graft_buffer target, const void* source, std::size_t bytes);
  /// Throws if `source_batch` failed, but not for the failure of any other.
  void download(void* target, graft_buffer source, std::size_t bytes, const BatchPtr& source_batch);

  bool can_record() const { return replay_.begin != nullptr; }
  /// A recording of the work that `submit_all` submits, which keeps this backend alive.
  std::shared_ptr<void> record(const std::function<void()>& submit_all);
  /// Queues the copies into a recording's buffers, its work, and the copies out of them.
  BatchPtr replay(void* recording, std::span<const graft_copy> before,
                  std::span<const graft_copy> after, std::span<const BatchPtr> inputs);

  [[noreturn]] void raise(graft_status status, std::string_view operation, const Message& message);

  /// Writes to the runtime's log, in this backend's name.
  void log(std::uint32_t level, const std::string& text) const;

  /// The pool that this backend's living kernels share.
  std::shared_ptr<WorkspacePool> workspaces();

 private:
  /// Destroys the plugin's instance, also when our constructor throws.
  struct Owned {
    graft_backend table;
    ~Owned() {
      if (table.destroy) table.destroy(table.state);
    }
  };

  template <class Function>
  void invoke(std::string_view operation, const Function& function) {
    if (is_lost()) std::rethrow_exception(loss_);
    Message message;
    const graft_status status = function(&message);
    if (status != GRAFT_OK) raise(status, operation, message);
  }

  /// Whether it is a parent process's device. No call may reach that, not even to clean up.
  bool is_inherited() const { return is_device_ && generation_ != process_generation(); }

  /// Throws if it is inherited.
  std::unique_lock<std::recursive_mutex> take_turn(bool uses_queue);
  std::unique_lock<std::recursive_mutex> lock_for(bool uses_queue);
  std::exception_ptr finish_batch();
  void read_capabilities();
  void read_devices();
  void read_memory_and_queue();
  void read_replay();

  std::unique_ptr<HostTable> host_;
  Owned backend_;
  PluginInfo info_;
  std::vector<graft_capability> capabilities_;
  graft_memory memory_{};
  graft_queue queue_{};
  graft_replay replay_{};
  bool is_device_ = false;
  std::uint32_t generation_ = process_generation();

  std::recursive_mutex mutex_;
  std::shared_ptr<Batch> batch_;
  std::weak_ptr<WorkspacePool> workspaces_;
  std::exception_ptr loss_;  ///< Set before `lost_`.
  std::atomic<bool> lost_{false};
};

}  // namespace graft::detail
