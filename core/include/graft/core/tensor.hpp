#pragma once

#include <functional>
#include <graft/core/view.hpp>
#include <graft/types/operand.hpp>
#include <memory>
#include <span>
#include <vector>

struct DLManagedTensor;

namespace graft {

class Backend;
template <class T>
class WriteGuard;

namespace detail {
class Storage;
struct TensorAccess;
}  // namespace detail

/// A typed, strided view of storage that may have a copy in several memory spaces. Copying a Tensor
/// shares the storage, which tracks the copies that are current. Any number of threads may read a
/// tensor at once; a write needs it alone.
class GRAFT_API Tensor {
 public:
  /// Holds nothing, and may only be assigned to.
  Tensor() = default;
  /// Contiguous and unwritten. Memory is allocated where it is first needed.
  Tensor(DType dtype, const Shape& shape);
  /// Unwritten, with these strides.
  explicit Tensor(const Layout& layout);

  /// Contiguous and unwritten, with the dtype and shape of `other`.
  static Tensor like(const Tensor& other) { return {other.dtype(), other.shape()}; }
  static Tensor zeros(DType dtype, const Shape& shape);

  /// A copy of `values`, in row-major order.
  template <class T>
  static Tensor from(const Shape& shape, std::span<const T> values) {
    return wrap(shape, values).clone();
  }
  template <class T>
  static Tensor from(const Shape& shape, std::initializer_list<T> values) {
    return from(shape, std::span<const T>(values));
  }

  /// The application's own memory, with no copy. Each call reads it afresh unless the tensor is
  /// frozen, and has written its results there when it returns. Const elements are never written.
  template <class T>
  static Tensor wrap(const Shape& shape, std::span<T> values) {
    const Layout layout = Layout::dense(dtype_of<T>, shape);
    expect_count(layout, values.size());
    return wrap(layout, values.data(), !std::is_const_v<T>, nullptr);
  }
  /// Likewise, with `first` at element (0, ..., 0). `owner` is kept while the memory is in use.
  static Tensor wrap(const Layout& layout, const void* first, bool writable,
                     std::shared_ptr<void> owner);
  /// Likewise for a DLPack tensor in host memory. Unless it throws, it takes over the deleter.
  static Tensor from_dlpack(DLManagedTensor* tensor);
  /// Contiguous and frozen, with bytes that `source` writes when they are needed, as from a file.
  /// The host keeps no copy for a backend that packs or uploads them, so `source` may be called
  /// again, on any thread. It must give the same bytes or throw.
  static Tensor deferred(DType dtype, const Shape& shape,
                         std::function<void(std::span<std::byte>)> source);

  explicit operator bool() const { return storage_ != nullptr; }
  const View& layout() const { return view_; }
  DType dtype() const { return view_.dtype; }
  const Shape& shape() const { return view_.shape; }
  std::size_t rank() const { return view_.rank(); }
  std::int64_t size() const { return view_.size(); }
  /// This tensor as a backend would be told of it.
  Operand operand() const;

  // Views, which share the storage.
  /// One extent may be -1. Throws if the strides would need a copy.
  Tensor reshape(const Shape& shape) const;
  Tensor transpose(const Axes& order) const { return view(view_.transposed(order)); }
  Tensor slice(std::int64_t axis, const Slice& range) const {
    return view(view_.sliced(axis, range));
  }
  Tensor broadcast_to(const Shape& shape) const { return view(view_.broadcast(shape)); }
  /// Any view of the same dtype that lies within the storage.
  Tensor view(const View& view) const;

  /// The elements of a contiguous tensor, in host memory. Valid until it is next written or
  /// dropped.
  template <class T>
  std::span<const T> read() const {
    return {static_cast<const T*>(contiguous_data(dtype_of<T>)), static_cast<std::size_t>(size())};
  }
  std::span<const std::byte> read_bytes() const;
  /// The elements in row-major order, whatever the strides.
  template <class T>
  std::vector<T> to_vector() const {
    const Tensor dense = contiguous();
    const std::span<const T> values = dense.read<T>();
    return {values.begin(), values.end()};
  }

  /// Access to a contiguous tensor in host memory, to write every element. Until the guard is
  /// destroyed, any other use of the storage throws.
  template <class T>
  WriteGuard<T> overwrite() const {
    return {*this, dtype_of<T>, Access::overwrite};
  }
  /// Likewise, with the current values.
  template <class T>
  WriteGuard<T> update() const {
    return {*this, dtype_of<T>, Access::update};
  }
  WriteGuard<std::byte> overwrite_bytes() const;

  /// A contiguous copy of the values, in storage of its own.
  Tensor clone() const;
  /// This tensor if it is contiguous, else a clone.
  Tensor contiguous() const { return view_.contiguous() ? *this : clone(); }
  /// Makes this tensor contiguous and unwritten, with a new shape. Other views keep their values.
  void resize(const Shape& shape);

  /// Declares the storage constant: writes throw, and backends may keep it packed.
  const Tensor& freeze() const;
  bool is_constant() const;
  /// Makes the storage writable again, if nothing else can reach it and so see it change. Returns
  /// whether it did.
  bool thaw();
  /// Whether nothing else can reach the storage.
  bool is_unique() const;
  /// False only if the two have no element in common.
  bool may_overlap(const Tensor& other) const;

  /// Makes the copy in the backend's memory current, as a plain call needs.
  void sync(const Backend& backend) const;
  bool is_current(const Backend& backend) const;
  /// Frees the copy in a device's own memory, after moving it to the host if it is the only one.
  void drop(const Backend& backend) const;

 private:
  friend struct detail::TensorAccess;
  template <class T>
  friend class WriteGuard;

  Tensor(std::shared_ptr<detail::Storage> storage, const View& view);
  static void expect_count(const Layout& layout, std::size_t count);
  detail::Storage& storage() const;
  bool covers_storage() const;
  void expect_contiguous(DType dtype) const;
  const void* contiguous_data(DType dtype) const;
  std::span<std::byte> open_guard(DType dtype, Access access) const;
  void close_guard(bool finished) const noexcept;

  std::shared_ptr<detail::Storage> storage_;
  // These follow from the view; they are kept because every call needs them.
  std::uint64_t layout_key_ = 0;
  std::size_t byte_offset_ = 0;
  std::uint32_t alignment_ = 0;
  View view_;
};

/// Writable access to a tensor's elements, for one scope.
template <class T>
class WriteGuard {
 public:
  WriteGuard(const WriteGuard&) = delete;
  WriteGuard& operator=(const WriteGuard&) = delete;
  ~WriteGuard() { tensor_.close_guard(std::uncaught_exceptions() == exceptions_); }

  T* data() const { return reinterpret_cast<T*>(bytes_.data()); }
  std::size_t size() const { return bytes_.size() / sizeof(T); }
  T* begin() const { return data(); }
  T* end() const { return data() + size(); }
  T& operator[](std::size_t i) const { return data()[i]; }

 private:
  friend class Tensor;
  WriteGuard(Tensor tensor, DType dtype, Access access)
      : tensor_(std::move(tensor)), bytes_(tensor_.open_guard(dtype, access)) {}

  Tensor tensor_;
  std::span<std::byte> bytes_;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace graft
