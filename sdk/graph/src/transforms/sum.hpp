#pragma once

#include "node.hpp"

namespace graft::detail {

/// The sum of the parts of one gradient or tangent. Those that are zero outside a slice, as the
/// gradient of a slice is, are laid side by side and not each added in full.
class Sum {
 public:
  /// An empty Array stands for zero.
  void add(const Array& part);
  /// Empty if nothing was added.
  Array total() const;
  /// The total in this dtype, which is kept as the one part.
  Array settle(DType dtype);

 private:
  Array dense_;
  Arrays embedded_;
};

}  // namespace graft::detail
