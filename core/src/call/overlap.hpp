#pragma once

#include "tensor/storage.hpp"

namespace graft::detail {

enum class Overlap {
  none,
  same,     ///< The very same elements of one storage.
  partial,  ///< Some elements are shared, or may be.
};

Overlap overlap_within_shared_memory(const Tensor& a, const Tensor& b);

/// Both tensors must hold something.
inline Overlap overlap(const Tensor& a, const Tensor& b) {
  const Storage* first = TensorAccess::storage(a);
  const Storage* second = TensorAccess::storage(b);
  if (first != second && !first->is_wrapped() && !second->is_wrapped()) return Overlap::none;
  return overlap_within_shared_memory(a, b);
}

/// Whether two elements of the layout lie, or may lie, in one place.
bool overlaps_itself(const Layout& layout);

}  // namespace graft::detail
