#pragma once

#include <functional>
#include <graft/core/tensor.hpp>
#include <list>

#include "backend/instance.hpp"
#include "tensor/allocation.hpp"

namespace graft::detail {

/// The bytes of some storage in one memory space.
struct Copy {
  std::shared_ptr<Allocation> block{};
  std::size_t offset = 0;
  bool current = false;
  BatchPtr batch{};  ///< Of the work that wrote it.

  graft_buffer buffer() const { return {block->memory(), offset}; }
  /// For a copy in host memory.
  std::byte* address() const { return static_cast<std::byte*>(block->memory()) + offset; }
  bool is_good() const { return current && !has_failed(batch); }
};

/// What a call is about to do with some storage.
struct Use {
  Instance* space = nullptr;
  Access access = Access::read;
  bool whole = false;    ///< Whether the operand covers all of the storage.
  bool may_sync = true;  ///< If not, a stale copy is an error.
};

/// Where a call finds its data, and the work that must succeed for that to be right.
struct Binding {
  graft_buffer buffer{};
  BatchPtr batch{};
};

/// The bytes behind tensors, with a copy in any number of memory spaces.
class Storage {
 public:
  using Source = std::function<void(std::span<std::byte>)>;

  /// Unwritten. `home`, if given, is the memory for the copy in its space.
  explicit Storage(std::size_t bytes, Copy home = {});
  /// The application's memory, which is always the current copy.
  Storage(std::shared_ptr<Allocation> memory, bool writable);
  /// Deferred: `source` stands for a current copy.
  Storage(std::size_t bytes, Source source) : bytes_(bytes), source_(std::move(source)) {}

  std::size_t size() const { return bytes_; }
  bool is_wrapped() const { return wrapped_; }
  bool is_constant() const { return constant_.load(std::memory_order_relaxed); }
  /// Null until there is a copy in host memory.
  std::byte* host_address() const { return host_address_.load(std::memory_order_acquire); }

  /// The host copy's address if it can be used so with no bookkeeping, else null. Takes no lock.
  std::byte* ready_on_host(bool for_writing) const {
    return ready_[for_writing ? 1 : 0].load(std::memory_order_acquire);
  }

  /// Allocates and syncs the copy as the use needs. A write must end in `commit` or `invalidate`.
  Binding acquire(const Use& use);
  /// Makes the copy in `space` the only current one.
  void commit(Instance* space, BatchPtr batch);
  /// Makes every read throw `error` until the storage is overwritten.
  void invalidate(std::exception_ptr error);

  std::byte* open_guard(Access access, bool whole);
  void close_guard(bool finished) noexcept;

  bool is_current(Instance* space);
  void drop(Instance* space);
  void freeze();
  void thaw();
  /// Its copy and its packed copies on a device, which outlive a `drop` while they are held.
  std::vector<std::shared_ptr<Allocation>> blocks_in(const Instance& space);

  /// The one copy of a constant view in a backend's own format. The first time, `pack` fills it
  /// from the start of the storage.
  Binding packed(Instance& backend, const graft_packing& packing, const View& view, bool may_sync,
                 const std::function<BatchPtr(Binding, graft_buffer)>& pack);

 private:
  struct Packed {
    std::weak_ptr<Instance> backend;
    std::string format;
    View view;
    Copy copy;
  };

  Copy* find(Instance* space);
  Copy& allocate(Instance* space);
  Copy& prepare(const Use& use);
  bool holds_values();
  void sync_host();
  Copy lend_host();
  void download(const Copy& source);
  void keep_only(Copy* copy);
  void publish();

  std::atomic<std::byte*> ready_[2]{};
  std::atomic<std::byte*> host_address_{nullptr};
  std::atomic<bool> constant_{false};
  const bool wrapped_ = false;
  const std::size_t bytes_;

  std::mutex mutex_;
  Source source_;
  Copy host_;
  std::list<Copy> devices_;
  std::vector<Packed> packed_;
  std::exception_ptr failure_;
  bool writable_ = true;
  bool guarded_ = false;
};

/// The rest of the core's view of a Tensor's insides.
struct TensorAccess {
  static Tensor make(std::shared_ptr<Storage> storage, const View& view) {
    return {std::move(storage), view};
  }
  /// Null for a tensor that holds nothing.
  static Storage* storage(const Tensor& tensor) { return tensor.storage_.get(); }
  static std::uint32_t alignment(const Tensor& tensor) { return tensor.alignment_; }
  static std::uint64_t layout_key(const Tensor& tensor) { return tensor.layout_key_; }
  static std::size_t byte_offset(const Tensor& tensor) { return tensor.byte_offset_; }

  /// Element (0, ..., 0) of the tensor, ready for this use.
  static Binding acquire(const Tensor& tensor, Instance* space, Access access, bool may_sync);
};

/// The dtype, shape and alignment of a contiguous layout in one word, so that a call on small
/// tensors compares them at once. It is no hash: a layout that does not fit gives 0.
std::uint64_t layout_key(const Layout& layout, std::uint32_t alignment);

/// The view of this layout that starts as early in its storage as it can, and the bytes it spans.
std::pair<View, std::size_t> tightest_view(const Layout& layout);

}  // namespace graft::detail
