#pragma once

#include <cstdlib>
#include <graft/types/dims.hpp>
#include <graft/types/dtype.hpp>
#include <string>
#include <utility>

namespace graft {

/// What a tensor's elements are, and where each lies relative to element (0, ..., 0).
struct Layout {
  DType dtype = DType::f32;
  Shape shape{};
  Strides strides{};

  /// No gaps, with the axes in `order` from outermost to innermost.
  static Layout dense(DType dtype, const Shape& shape, const Axes& order) {
    element_count(shape);
    Layout layout{dtype, shape, Dims::filled(shape.size(), 0)};
    std::int64_t stride = 1;
    for (std::size_t i = order.size(); i-- > 0;) {
      layout.strides[order[i]] = stride;
      if (shape[order[i]] > 0) stride *= shape[order[i]];
    }
    return layout;
  }

  /// Row-major, with no gaps.
  static Layout dense(DType dtype, const Shape& shape) {
    return dense(dtype, shape, Dims::iota(shape.size()));
  }

  template <class T>
  bool is() const {
    return dtype == dtype_of<T>;
  }

  std::size_t rank() const { return shape.size(); }
  std::int64_t size() const { return element_count(shape); }

  /// Whether it is `dense(dtype, shape, order)`. An axis of extent 1 may have any stride.
  bool is_dense(const Axes& order) const {
    std::int64_t stride = 1;
    for (std::size_t i = order.size(); i-- > 0;) {
      if (shape[order[i]] != 1 && strides[order[i]] != stride) return size() == 0;
      stride *= shape[order[i]];
    }
    return true;
  }

  /// Whether it is row-major with no gaps.
  bool contiguous() const { return is_dense(Dims::iota(rank())); }

  /// The axes from the longest stride to the shortest; equals keep their order.
  Axes axis_order() const {
    Axes order = Dims::iota(rank());
    const auto reach = [&](std::size_t i) { return std::abs(strides[order[i]]); };
    for (std::size_t sorted = 1; sorted < rank(); ++sorted) {
      for (std::size_t i = sorted; i > 0 && reach(i) > reach(i - 1); --i) {
        std::swap(order[i], order[i - 1]);
      }
    }
    return order;
  }

  friend bool operator==(const Layout&, const Layout&) = default;
};

/// Such as "float32 [2,3]", and the strides unless it is contiguous.
inline std::string to_string(const Layout& layout) {
  std::string text = std::string(name_of(layout.dtype)) + " " + to_string(layout.shape);
  return layout.contiguous() ? text : text + " with strides " + to_string(layout.strides);
}

/// Calls `function(offset)` for each element in row-major order. Offsets are in elements.
template <class Function>
void for_each_offset(const Layout& layout, const Function& function) {
  Dims position = Dims::filled(layout.rank(), 0);
  std::int64_t offset = 0;
  for (std::int64_t left = layout.size(); left > 0; --left) {
    function(offset);
    for (std::size_t axis = layout.rank(); axis-- > 0;) {
      offset += layout.strides[axis];
      if (++position[axis] < layout.shape[axis]) break;
      offset -= layout.strides[axis] * layout.shape[axis];
      position[axis] = 0;
    }
  }
}

}  // namespace graft
