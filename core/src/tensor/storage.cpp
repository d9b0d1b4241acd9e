#include "tensor/storage.hpp"

#include <algorithm>
#include <cstring>

namespace graft::detail {

Storage::Storage(std::size_t bytes, Copy home) : bytes_(bytes) {
  if (!home.block) return;
  (home.block->space() ? devices_.emplace_back() : host_) = std::move(home);
  publish();
}

Storage::Storage(std::shared_ptr<Allocation> memory, bool writable)
    : wrapped_(true),
      bytes_(memory->size()),
      host_{.block = std::move(memory), .current = true},
      writable_(writable) {
  publish();
}

Copy* Storage::find(Instance* space) {
  if (!space) return &host_;
  const auto found = std::ranges::find_if(
      devices_, [&](const Copy& copy) { return copy.block->space() == space; });
  return found == devices_.end() ? nullptr : &*found;
}

Copy& Storage::allocate(Instance* space) {
  if (Copy* copy = find(space); copy && copy->block) return *copy;
  Copy fresh{.block = std::make_shared<Allocation>(space, bytes_)};
  Copy& copy = (space ? devices_.emplace_back() : host_) = std::move(fresh);
  publish();
  return copy;
}

/// Whether anything was ever written, even by work that failed.
bool Storage::holds_values() {
  return source_ || failure_ || host_.current || std::ranges::any_of(devices_, &Copy::current);
}

void Storage::download(const Copy& source) {
  allocate(nullptr);
  source.block->space()->download(host_address(), source.buffer(), bytes_, source.batch);
}

void Storage::sync_host() {
  if (host_.current) return;
  if (failure_) std::rethrow_exception(failure_);
  // A second device's copy is made through the host's, so a stale host leaves at most one current.
  const auto device = std::ranges::find_if(devices_, &Copy::current);
  if (source_) {
    allocate(nullptr);
    source_({host_address(), bytes_});
  } else if (device != devices_.end()) {
    download(*device);
  } else if (bytes_ == 0) {
    allocate(nullptr);
  } else {
    throw Error("a tensor is read that has never been written");
  }
  host_.current = true;
  publish();
}

/// The values in host memory. Deferred ones stay there only while the caller holds the result.
Copy Storage::lend_host() {
  if (!source_ || host_.current) {
    sync_host();
    return host_;
  }
  Copy loan{.block = allocate_tightly(bytes_)};
  source_({loan.address(), bytes_});
  return loan;
}

Copy& Storage::prepare(const Use& use) {
  if (guarded_) throw Error("a tensor is used while its write guard is open; end that scope first");
  if (use.access != Access::read && !writable_) {
    throw Error("a constant or read-only tensor cannot be written; clone it first");
  }
  Copy& copy = allocate(use.space);
  if (copy.is_good() || (use.access == Access::overwrite && use.whole)) return copy;

  if (use.access == Access::overwrite && !holds_values()) {
    // The part that this first write leaves out must not read as stray memory.
    allocate(nullptr);
    std::memset(host_address(), 0, bytes_);
    host_.current = true;
    publish();
  } else if (!use.may_sync && holds_values() && !failure_ && !has_failed(copy.batch)) {
    throw Error(
        "a plain call's operand is stale in this backend's memory; sync it first, or make "
        "a managed call");
  }
  if (use.space) {
    copy.batch = use.space->upload(copy.buffer(), lend_host().address(), bytes_);
    copy.current = !wrapped_ || is_constant();  // The application may refill its memory unseen.
    publish();
  } else {
    sync_host();
  }
  return copy;
}

Binding Storage::acquire(const Use& use) {
  const std::lock_guard lock(mutex_);
  const Copy& copy = prepare(use);
  const bool depends = use.access != Access::overwrite || !use.whole;
  return {copy.buffer(), depends ? copy.batch : nullptr};
}

void Storage::keep_only(Copy* copy) {
  host_.current = false;
  for (Copy& device : devices_) {
    device.current = false;
  }
  if (wrapped_) copy = &host_;
  if (copy) copy->current = true;
  publish();
}

void Storage::commit(Instance* space, BatchPtr batch) {
  const std::lock_guard lock(mutex_);
  Copy* copy = find(space);
  copy->batch = std::move(batch);
  failure_ = nullptr;
  keep_only(copy);
  if (wrapped_ && space) download(*copy);
}

void Storage::invalidate(std::exception_ptr error) {
  const std::lock_guard lock(mutex_);
  if (!wrapped_) failure_ = std::move(error);
  keep_only(nullptr);
}

std::byte* Storage::open_guard(Access access, bool whole) {
  const std::lock_guard lock(mutex_);
  prepare({.access = access, .whole = whole});
  guarded_ = true;
  failure_ = nullptr;
  keep_only(&host_);
  return host_address();
}

void Storage::close_guard(bool finished) noexcept {
  if (!finished) {
    invalidate(std::make_exception_ptr(Error("a tensor is read whose writer was interrupted")));
  }
  const std::lock_guard lock(mutex_);
  guarded_ = false;
  publish();
}

bool Storage::is_current(Instance* space) {
  const std::lock_guard lock(mutex_);
  const Copy* copy = find(space);
  return copy != nullptr && copy->is_good();
}

void Storage::drop(Instance* space) {
  const std::lock_guard lock(mutex_);
  const Copy* copy = space ? find(space) : nullptr;
  if (!copy) return;
  const bool is_last = copy->current && !host_.current && !source_;
  if (is_last && has_failed(copy->batch)) failure_ = copy->batch->error;
  if (is_last && !failure_) sync_host();
  std::erase_if(packed_, [&](const Packed& entry) { return entry.copy.block->space() == space; });
  devices_.remove_if([&](const Copy& device) { return &device == copy; });
  publish();
}

std::vector<std::shared_ptr<Allocation>> Storage::blocks_in(const Instance& space) {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Allocation>> blocks;
  for (const Copy& copy : devices_) {
    if (copy.block->space() == &space) blocks.push_back(copy.block);
  }
  for (const Packed& entry : packed_) {
    if (entry.copy.block->space() == &space) blocks.push_back(entry.copy.block);
  }
  return blocks;
}

void Storage::freeze() {
  const std::lock_guard lock(mutex_);
  if (guarded_) throw Error("a tensor cannot be frozen while its write guard is open");
  writable_ = false;
  constant_ = true;
  publish();
}

void Storage::thaw() {
  const std::lock_guard lock(mutex_);
  if (source_) sync_host();
  source_ = nullptr;
  packed_.clear();
  writable_ = true;
  constant_ = false;
  publish();
}

Binding Storage::packed(Instance& backend, const graft_packing& packing, const View& view,
                        bool may_sync, const std::function<BatchPtr(Binding, graft_buffer)>& pack) {
  const std::lock_guard lock(mutex_);
  std::erase_if(packed_, [](const Packed& entry) {
    return entry.backend.expired() || !entry.copy.is_good();
  });
  auto entry = std::ranges::find_if(packed_, [&](const Packed& other) {
    return other.format == packing.format && other.view == view &&
           other.copy.block->size() == packing.bytes && other.backend.lock().get() == &backend;
  });
  if (entry == packed_.end()) {
    Copy copy{.block = backend.space() ? std::make_shared<Allocation>(&backend, packing.bytes)
                                       : allocate_tightly(packing.bytes),
              .current = true};
    const Copy plain = source_ && may_sync && !backend.space()
                           ? lend_host()
                           : prepare({.space = backend.space(), .may_sync = may_sync});
    copy.batch = pack({plain.buffer(), plain.batch}, copy.buffer());
    entry = packed_.insert(entry, {backend.weak_from_this(), packing.format, view, copy});
  }
  return {entry->copy.buffer(), entry->copy.batch};
}

/// Brings what is read without the lock up to date.
void Storage::publish() {
  std::byte* address = host_.block ? host_.address() : nullptr;
  const bool readable = host_.current && !guarded_;
  const bool writable = readable && writable_ && std::ranges::none_of(devices_, &Copy::current);
  host_address_.store(address, std::memory_order_release);
  ready_[0].store(readable ? address : nullptr, std::memory_order_release);
  ready_[1].store(writable ? address : nullptr, std::memory_order_release);
}

}  // namespace graft::detail
