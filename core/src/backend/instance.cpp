#include "backend/instance.hpp"

#include <fmt/format.h>

#include <bit>
#include <utility>

#include "tensor/allocation.hpp"

namespace graft::detail {
namespace {

bool none_null(auto... pointers) { return ((pointers != nullptr) && ...); }

void expect_table(bool sound, std::string_view table) {
  if (!sound) throw Error(fmt::format("its {} table lacks a required field", table));
}

std::string kind_name(std::uint32_t kind) {
  if (kind == GRAFT_DEVICE_CPU) return "cpu";
  return kind == GRAFT_DEVICE_GPU ? "gpu" : "accelerator";
}

}  // namespace

Instance::Instance(std::unique_ptr<HostTable> host, const graft_backend* backend, PluginInfo info)
    : host_(std::move(host)), backend_{read_table(backend)}, info_(std::move(info)) {
  const graft_backend& table = backend_.table;
  expect_table(table.size >= offsetof(graft_backend, devices) &&
                   (table.capabilities != nullptr || table.capability_count == 0) &&
                   (table.devices != nullptr || table.device_count == 0),
               "backend");
  read_capabilities();
  read_devices();
  read_memory_and_queue();
  read_replay();
  is_device_ = space() != nullptr || info_.devices[table.chosen_device].kind != "cpu";
  info_.status = PluginStatus::loaded;
}

Instance::~Instance() {
  if (is_inherited()) {
    backend_.table.destroy = nullptr;
  } else {
    finish_batch();
  }
}

void Instance::read_capabilities() {
  const graft_backend& table = backend_.table;
  for (const graft_capability* entry : std::span(table.capabilities, table.capability_count)) {
    const graft_capability& capability = capabilities_.emplace_back(read_table(entry));
    expect_table(none_null(capability.id, capability.query, capability.prepare), "capability");
    auto offered = std::ranges::find(info_.capabilities, capability.id, &OfferedCapability::id);
    if (offered == info_.capabilities.end()) {
      offered = info_.capabilities.insert(offered, {capability.id});
    }
    offered->tolerance = std::max(offered->tolerance, capability.tolerance);
  }
}

void Instance::read_devices() {
  const graft_backend& table = backend_.table;
  for (std::uint32_t i = 0; i < table.device_count; ++i) {
    const graft_device device = read_table(table.devices[i]);
    info_.devices.push_back({text_or_empty(device.name), kind_name(device.kind),
                             device.compute_units, device.memory_bytes, i == table.chosen_device});
  }
  if (info_.devices.empty()) {
    info_.devices.push_back({"host CPU", "cpu", host_->get()->thread_count, 0, true});
  }
  expect_table(table.chosen_device < info_.devices.size(), "backend");
}

void Instance::read_memory_and_queue() {
  if (backend_.table.memory) {
    memory_ = read_table(backend_.table.memory);
    expect_table(none_null(memory_.allocate, memory_.release, memory_.upload, memory_.download) &&
                     memory_.alignment >= 8 && std::has_single_bit(memory_.alignment),
                 "memory");
  }
  if (backend_.table.queue) {
    queue_ = read_table(backend_.table.queue);
    expect_table(queue_.wait != nullptr, "queue");
    if (!space()) throw Error("it has a queue, but no memory of its own");
    batch_ = std::make_shared<Batch>();
  }
}

void Instance::read_replay() {
  if (!backend_.table.replay) return;
  replay_ = read_table(backend_.table.replay);
  expect_table(none_null(replay_.begin, replay_.end, replay_.play, replay_.discard, replay_.copy),
               "replay");
  if (!queue_.wait) throw Error("it can record, but has no queue");
}

std::uint32_t Instance::alignment() const {
  return memory_.allocate ? memory_.alignment : kHostAlignment;
}

std::unique_lock<std::recursive_mutex> Instance::take_turn(bool uses_queue) {
  if (is_inherited()) {
    throw DeviceLostError(
        fmt::format("{}: its device belongs to the process that called fork. In the child, use a "
                    "host backend, or fork before the device's first use",
                    info_.name));
  }
  return lock_for(uses_queue);
}

std::unique_lock<std::recursive_mutex> Instance::lock_for(bool uses_queue) {
  std::unique_lock turn(mutex_, std::defer_lock);
  if (is_serial() || (uses_queue && queue_.wait)) turn.lock();
  return turn;
}

void Instance::raise(graft_status status, std::string_view operation, const Message& message) {
  const std::string text = fmt::format("{}: {} failed: {}", info_.name, operation, message.str());
  if (status == GRAFT_OUT_OF_MEMORY) throw OutOfMemoryError(text);
  if (status != GRAFT_DEVICE_LOST) throw BackendError(text);
  const std::lock_guard lock(mutex_);
  if (!is_lost()) {
    loss_ = std::make_exception_ptr(DeviceLostError(text + " (the device is lost)"));
    lost_.store(true, std::memory_order_release);
  }
  std::rethrow_exception(loss_);
}

void Instance::clean_up(void (*function)(void*), void* state) {
  if (is_inherited()) return;
  const auto turn = take_turn(false);
  if (function) function(state);
}

/// Returns the failure, if any. The caller has the turn.
std::exception_ptr Instance::finish_batch() {
  if (!batch_) return is_lost() ? loss_ : nullptr;
  const std::shared_ptr<Batch> batch = std::exchange(batch_, std::make_shared<Batch>());
  try {
    invoke("queued work",
           [&](graft_message* error) { return queue_.wait(backend_.table.state, error); });
  } catch (const BackendError&) {
    batch->error = std::current_exception();
    batch->failed = true;
  }
  return batch->error;
}

void Instance::wait() {
  const auto turn = take_turn(true);
  if (const std::exception_ptr error = finish_batch()) std::rethrow_exception(error);
}

void* Instance::allocate(std::size_t bytes) {
  if (bytes > memory_.largest_allocation) {
    throw OutOfMemoryError(fmt::format("{}: cannot allocate {} bytes: its largest allocation is {}",
                                       info_.name, bytes, memory_.largest_allocation));
  }
  void* memory = nullptr;
  call("allocate", [&](graft_message* error) {
    return memory_.allocate(backend_.table.state, bytes, &memory, error);
  });
  return memory;
}

void Instance::release(void* memory) noexcept {
  if (is_inherited()) return;
  const auto turn = lock_for(false);
  memory_.release(backend_.table.state, memory);
}

void Instance::log(std::uint32_t level, const std::string& text) const {
  const graft_host& host = *host_->get();
  host.log(host.state, level, text.c_str());
}

BatchPtr Instance::upload(graft_buffer target, const void* source, std::size_t bytes) {
  log(GRAFT_LOG_DEBUG, fmt::format("uploads {} bytes", bytes));
  return submit("upload", {}, [&](graft_message* error) {
    return memory_.upload(backend_.table.state, target, source, bytes, error);
  });
}

void Instance::download(void* target, graft_buffer source, std::size_t bytes,
                        const BatchPtr& source_batch) {
  log(GRAFT_LOG_DEBUG, fmt::format("downloads {} bytes", bytes));
  const auto turn = take_turn(true);
  finish_batch();
  submit("download", {&source_batch, 1}, [&](graft_message* error) {
    return memory_.download(backend_.table.state, target, source, bytes, error);
  });
}

std::shared_ptr<void> Instance::record(const std::function<void()>& submit_all) {
  void* state = backend_.table.state;
  const auto turn = take_turn(true);
  invoke("recording", [&](graft_message* error) { return replay_.begin(state, error); });
  std::exception_ptr failure;
  try {
    submit_all();
  } catch (...) {
    failure = std::current_exception();
  }
  void* handle = nullptr;
  invoke("recording", [&](graft_message* error) {
    const graft_status status = replay_.end(state, &handle, error);
    // The kernel's own failure is the cause, and says more.
    if (failure && status == GRAFT_FAILED) std::rethrow_exception(failure);
    return status;
  });
  std::shared_ptr<void> recording(handle, [self = shared_from_this(), state](void* finished) {
    if (self->is_inherited()) return;
    const auto last_turn = self->take_turn(true);
    self->replay_.discard(state, finished);
  });
  if (failure) std::rethrow_exception(failure);
  return recording;
}

BatchPtr Instance::replay(void* recording, std::span<const graft_copy> before,
                          std::span<const graft_copy> after, std::span<const BatchPtr> inputs) {
  void* state = backend_.table.state;
  return submit("replay", inputs, [&](graft_message* error) {
    const auto copy = [&](std::span<const graft_copy> copies) -> graft_status {
      return copies.empty() ? GRAFT_OK : replay_.copy(state, copies.data(), copies.size(), error);
    };
    graft_status status = copy(before);
    if (status == GRAFT_OK) status = replay_.play(state, recording, error);
    return status == GRAFT_OK ? copy(after) : status;
  });
}

std::shared_ptr<WorkspacePool> Instance::workspaces() {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<WorkspacePool> pool = workspaces_.lock();
  if (!pool) workspaces_ = pool = std::make_shared<WorkspacePool>(space());
  return pool;
}

}  // namespace graft::detail
