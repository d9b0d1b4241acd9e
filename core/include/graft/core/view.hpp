#pragma once

#include <graft/types/layout.hpp>
#include <optional>

namespace graft {

/// Positions `start`, `start + step`, ... short of `stop`, along one axis. None counts from the
/// end: to run backwards through position 0, `stop` is -1.
struct Slice {
  std::int64_t start = 0;
  std::int64_t stop = 0;
  std::int64_t step = 1;
};

/// A layout at a place in some storage. Deriving one view from another moves no data.
struct GRAFT_API View : Layout {
  std::int64_t offset = 0;  ///< Of element (0, ..., 0), in elements.

  /// Axis i of the result is axis `order[i]` of this.
  View transposed(const Axes& order) const;
  View sliced(std::int64_t axis, const Slice& slice) const;
  /// By NumPy's rule: new leading axes and axes of extent 1 repeat.
  View broadcast(const Shape& target) const;
  /// The same elements in row-major order, or nothing if no strides can express that.
  std::optional<View> reshaped(const Shape& target) const;

  /// The lowest offset of any element, and one past the highest. Equal if there is none.
  std::pair<std::int64_t, std::int64_t> bounds() const;
  /// In bytes, in fully aligned storage.
  std::uint32_t alignment() const;

  friend bool operator==(const View&, const View&) = default;
};

/// `wanted`, with its one -1, if any, replaced so that it has the elements of `source`.
GRAFT_API Shape resolve_reshape(const Shape& source, const Shape& wanted);

}  // namespace graft
