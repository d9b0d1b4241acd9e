#pragma once

#include <graft/core/tensor.hpp>

namespace graft {

namespace detail {
struct Node;
}

/// A lazy, immutable value. Operations on arrays build a graph and throw ShapeError at once;
/// `evaluate` and compiled functions compute it. Cheap to copy, and safe to share among threads.
class Array {
 public:
  /// Holds nothing, and may only be assigned to.
  Array() = default;
  /// The tensor's present value. It is copied, unless it is frozen or nothing else can reach it.
  explicit Array(Tensor tensor);
  explicit Array(std::shared_ptr<const detail::Node> node) : node_(std::move(node)) {}

  /// `values`, in row-major order.
  template <class T>
  static Array from(const Shape& shape, std::span<const T> values) {
    return Array(Tensor::from(shape, values));
  }
  template <class T>
  static Array from(const Shape& shape, std::initializer_list<T> values) {
    return Array(Tensor::from(shape, values));
  }

  bool has_value() const { return node_ != nullptr; }
  DType dtype() const;
  const Shape& shape() const;
  std::size_t rank() const { return shape().size(); }
  std::int64_t size() const { return element_count(shape()); }
  /// The extent of an axis, which counts from the end if negative.
  std::int64_t extent(std::int64_t axis) const { return shape()[resolve_axis(axis, rank())]; }

  /// Whether it is data, and not a computation that has yet to run.
  bool is_evaluated() const;
  /// The data, frozen. Throws unless it is evaluated.
  const Tensor& tensor() const;
  template <class T>
  std::vector<T> to_vector() const {
    return tensor().to_vector<T>();
  }
  /// The one element of an evaluated array.
  template <class T>
  T item() const {
    return only_element().read<T>()[0];
  }

  const detail::Node& node() const;

 private:
  Tensor only_element() const;

  std::shared_ptr<const detail::Node> node_;
};

/// Such as "float32 [2,3]".
std::string to_string(const Array& array);

/// A C++ number, kept exactly until it takes on an array's dtype.
class Number {
 public:
  template <class T>
    requires std::is_arithmetic_v<T>
  Number(T value) : value_(static_cast<long double>(value)) {}

  long double value() const { return value_; }

 private:
  long double value_;  ///< Holds every 64-bit integer on x86-64 and AArch64.
};

/// Throws if the dtype is an integer or bool that cannot hold the value.
Array full(const Shape& shape, Number value, DType dtype = DType::f32);
inline Array zeros(const Shape& shape, DType dtype = DType::f32) { return full(shape, 0, dtype); }
inline Array ones(const Shape& shape, DType dtype = DType::f32) { return full(shape, 1, dtype); }
inline Array zeros_like(const Array& x) { return zeros(x.shape(), x.dtype()); }
inline Array ones_like(const Array& x) { return ones(x.shape(), x.dtype()); }

/// The same value, computed on this backend whatever the routes say. That covers all the work
/// behind it, as far back as evaluated arrays, arguments and other calls of `on`.
Array on(std::string_view backend, const Array& x);

/// 0, 1, ..., count - 1.
Array arange(std::int64_t count, DType dtype = DType::i64);

}  // namespace graft
