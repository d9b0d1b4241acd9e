#pragma once

#include "loops/nest.hpp"

namespace graft::native {

/// The positions of the operands in an axis's strides.
inline constexpr std::size_t kA = 0, kB = 1, kC = 2;

/// c = beta * c + alpha * the sum of a * b over a loop nest; the axes along which c does not move
/// are summed. A matrix product is one. So is a convolution or either of its gradients, since an
/// image's windows are a view of it whose strides overlap.
struct Contraction {
  DType dtype = DType::f32;
  Nest axes{};
  double alpha = 1, beta = 0;
  std::array<bool, 2> constant{};  ///< Whether a and b may be packed once for all calls.

  /// Whether several positions of `axes` may share an element of c. Then beta is 1.
  bool overlapping = false;
  /// More axes, along which c is sure not to overlap, so that threads may split them.
  Nest separate{};
};

}  // namespace graft::native
