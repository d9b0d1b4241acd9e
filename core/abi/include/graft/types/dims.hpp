#pragma once

#if __cplusplus < 202302L
#error "Graft needs C++23: compile with -std=c++23"
#endif

#include <graft/abi/types.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <graft/types/error.hpp>
#include <initializer_list>
#include <span>
#include <string>

namespace graft {

inline constexpr std::size_t kMaxRank = GRAFT_MAX_RANK;

/// One number for each axis, held without allocation.
class Dims {
 public:
  using value_type = std::int64_t;

  Dims() = default;
  Dims(std::initializer_list<std::int64_t> values) : Dims(std::span(values)) {}
  explicit Dims(std::span<const std::int64_t> values) {
    for (const std::int64_t value : values) {
      push_back(value);
    }
  }

  static Dims filled(std::size_t count, std::int64_t value) {
    Dims dims;
    while (dims.size() < count) {
      dims.push_back(value);
    }
    return dims;
  }

  /// 0, 1, ..., count - 1.
  static Dims iota(std::size_t count) {
    Dims dims;
    while (dims.size() < count) {
      dims.push_back(static_cast<std::int64_t>(dims.size()));
    }
    return dims;
  }

  void push_back(std::int64_t value) {
    if (size_ == kMaxRank) throw ShapeError("a tensor has at most 8 axes");
    values_[size_++] = value;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::int64_t& operator[](std::size_t axis) { return values_[axis]; }
  std::int64_t operator[](std::size_t axis) const { return values_[axis]; }
  std::int64_t back() const { return values_[size_ - 1]; }
  std::int64_t* begin() { return values_.data(); }
  std::int64_t* end() { return values_.data() + size_; }
  const std::int64_t* begin() const { return values_.data(); }
  const std::int64_t* end() const { return values_.data() + size_; }

  /// The entries from `first` up to, but not including, `last`.
  Dims subrange(std::size_t first, std::size_t last) const {
    return Dims(std::span(values_).subspan(first, last - first));
  }

  friend bool operator==(const Dims& a, const Dims& b) {
    if (a.size_ != b.size_) return false;
    for (std::size_t axis = 0; axis < a.size_; ++axis) {
      if (a[axis] != b[axis]) return false;
    }
    return true;
  }

 private:
  std::size_t size_ = 0;
  std::array<std::int64_t, kMaxRank> values_{};
};

using Shape = Dims;
using Strides = Dims;  ///< In elements.
using Axes = Dims;

/// Such as "[2,3]".
inline std::string to_string(const Dims& dims) {
  std::string text = "[";
  for (const std::int64_t value : dims) {
    if (text.size() > 1) text += ',';
    text += std::to_string(value);
  }
  return text + "]";
}

/// Throws for a negative extent, and for a shape so large that offsets in bytes could overflow.
inline std::int64_t element_count(const Shape& shape) {
  constexpr std::int64_t kLimit = std::int64_t{1} << 56;
  std::int64_t count = 1;
  bool empty = false;
  for (const std::int64_t extent : shape) {
    if (extent < 0) throw ShapeError("the shape " + to_string(shape) + " has a negative extent");
    if (extent == 0) {
      empty = true;
    } else if (__builtin_mul_overflow(count, extent, &count) || count > kLimit) {
      throw ShapeError("the shape " + to_string(shape) + " has too many elements");
    }
  }
  return empty ? 0 : count;
}

/// The position of `axis`, which counts from the end if negative. Throws if there is none.
inline std::size_t resolve_axis(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) {
    throw ShapeError("there is no axis " + std::to_string(axis) + " at rank " +
                     std::to_string(rank));
  }
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

/// `front`, then `back`.
inline Dims joined(Dims front, const Dims& back) {
  for (const std::int64_t value : back) {
    front.push_back(value);
  }
  return front;
}

}  // namespace graft
