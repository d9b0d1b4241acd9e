// Strides as the arguments of a BLAS library: transposes, leading dimensions and increments.
// Matrices are column-major, the one order that every library takes.
#pragma once

#include <algorithm>
#include <graft/capabilities/blas.hpp>
#include <optional>

namespace graft::plugin {

/// Why there is no BlasGemm or BlasGemv, and why there are no BlasVectors.
inline constexpr const char* kNoBlasMatrix =
    "each matrix needs a stride of 1 on one axis, and at least that axis's extent on the other";
inline constexpr const char* kNoBlasVectors =
    "the elements of each vector must lie one stride apart, and that stride cannot be 0";

/// Element (i, j) lies at i + j * leading, or, if it is transposed, at j + i * leading.
struct BlasMatrix {
  bool transposed = false;
  std::int64_t leading = 1;

  /// The matrix of this shape and these strides, untransposed if it can be.
  static std::optional<BlasMatrix> of(const Shape& shape, const Strides& strides) {
    for (const std::size_t inner : {0U, 1U}) {
      const std::size_t outer = 1 - inner;
      const std::int64_t leading = shape[outer] == 1 ? shape[inner] : strides[outer];
      if ((shape[inner] == 1 || strides[inner] == 1) && leading >= shape[inner]) {
        return BlasMatrix{inner == 1, leading};
      }
    }
    return std::nullopt;
  }
};

/// One loop over several operands: its extent, and each operand's stride.
struct BlasLoop {
  std::int64_t extent;
  Strides strides;
};

/// The fewest loops, outermost first, that cover the operands' first `rank` axes in some order.
inline std::vector<BlasLoop> blas_loops(std::span<const Operand> operands, std::size_t rank) {
  std::vector<BlasLoop> loops;
  for (const std::size_t axis : operands.back().axis_order()) {
    BlasLoop loop{operands.back().shape[axis], {}};
    if (axis >= rank || loop.extent == 1) continue;
    for (const Operand& operand : operands) {
      loop.strides.push_back(operand.strides[axis]);
    }
    const auto continues = [&](auto outer, auto inner) { return outer == inner * loop.extent; };
    if (!loops.empty() && std::ranges::equal(loops.back().strides, loop.strides, continues)) {
      loop.extent *= loops.back().extent;
      loops.pop_back();
    }
    loops.push_back(loop);
  }
  return loops;
}

/// c[m, n] = left[m, k] right[k, n], at each position of the batch.
struct BlasGemm {
  /// Whether `left` is operand b and `right` is a: a row-major product is its own transpose.
  bool swapped;
  std::int64_t m, n, k;
  BlasMatrix left, right, c;    ///< c is never transposed.
  std::vector<BlasLoop> batch;  ///< Strides of a, b and c. Any may be negative, and a's and b's 0.

  static std::optional<BlasGemm> of(const Problem<Gemm>& problem) {
    const std::size_t rank = problem.c.rank();
    for (const bool swapped : {true, false}) {
      const auto pair = [&](const Dims& dims) {
        return swapped ? Dims{dims[rank - 1], dims[rank - 2]} : dims.subrange(rank - 2, rank);
      };
      const auto matrix = [&](const Operand& operand) {
        return BlasMatrix::of(pair(operand.shape), pair(operand.strides));
      };
      const auto left = matrix(swapped ? problem.b : problem.a);
      const auto right = matrix(swapped ? problem.a : problem.b);
      const auto c = matrix(problem.c);
      if (!left || !right || !c || c->transposed) continue;
      const Shape size = pair(problem.c.shape);
      return BlasGemm{swapped, size[0], size[1], problem.a.shape.back(),
                      *left,   *right,  *c,      blas_loops(problem.operands, rank - 2)};
    }
    return std::nullopt;
  }

  /// The largest argument, for a library whose sizes have 32 bits.
  std::int64_t largest() const {
    return std::max({m, n, k, left.leading, right.leading, c.leading});
  }
};

/// Elements that lie `increment` apart.
struct BlasVector {
  std::int64_t count = 1;
  std::int64_t increment = 1;  ///< Never 0.

  static std::optional<BlasVector> of(std::int64_t count, std::int64_t stride) {
    if (count == 1) return BlasVector{};
    return stride == 0 ? std::nullopt : std::optional(BlasVector{count, stride});
  }

  /// BLAS takes a vector by its lowest address, which lies this many elements from element 0.
  std::int64_t lowest() const { return std::min<std::int64_t>(0, (count - 1) * increment); }

  /// How many elements it spans, which a library may work out in 32 bits.
  std::int64_t reach() const { return count * std::abs(increment); }
};

/// Operands of one shape as vectors whose elements pair up. Of a single vector, the order does not
/// matter and the increment must be positive: pass `lowest()` and the increment's magnitude.
inline std::optional<std::vector<BlasVector>> blas_vectors(std::span<const Operand> operands) {
  const std::vector<BlasLoop> loops = blas_loops(operands, operands[0].rank());
  if (loops.size() > 1) return std::nullopt;
  std::vector<BlasVector> vectors(operands.size());
  for (std::size_t i = 0; i < vectors.size() && !loops.empty(); ++i) {
    const auto vector = BlasVector::of(loops[0].extent, loops[0].strides[i]);
    if (!vector) return std::nullopt;
    vectors[i] = *vector;
  }
  return vectors;
}

/// y = a x. BLAS takes the size of a as it is stored, which is `rows()` by `columns()`.
struct BlasGemv {
  BlasMatrix a;
  BlasVector x, y;

  static std::optional<BlasGemv> of(const Problem<Gemv>& problem) {
    const auto a = BlasMatrix::of(problem.a.shape, problem.a.strides);
    const auto x = BlasVector::of(problem.x.shape[0], problem.x.strides[0]);
    const auto y = BlasVector::of(problem.y.shape[0], problem.y.strides[0]);
    if (!a || !x || !y) return std::nullopt;
    return BlasGemv{*a, *x, *y};
  }

  std::int64_t rows() const { return a.transposed ? x.count : y.count; }
  std::int64_t columns() const { return a.transposed ? y.count : x.count; }
  std::int64_t largest() const { return std::max({a.leading, x.reach(), y.reach()}); }
};

}  // namespace graft::plugin
