#include <graft/capabilities/blas.hpp>
#include <graft/capabilities/fused.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/products.hpp>
#include <graft/graph/reductions.hpp>
#include <graft/graph/views.hpp>

#include "operations/call.hpp"
#include "operations/kinds.hpp"

namespace graft {
namespace {

Array flipped(const Array& x) { return swapaxes(x, -1, -2); }

Shape batch_of(const Array& x) { return x.shape().subrange(0, x.rank() - 2); }

/// The weights' gradient for one example sums nothing, and as elementwise work it joins the update.
Array product(const Array& a, const Array& b) { return a.extent(-1) == 1 ? a * b : matmul(a, b); }

/// The array behind any reshapes, transposes and broadcasts, which has the same values.
Array source_of(const Array& x) {
  const bool keeps_all = detail::operation_of<detail::Rearrangement>(x) != nullptr &&
                         x.size() >= detail::input_of(x, 0).size();
  return keeps_all ? source_of(detail::input_of(x, 0)) : x;
}

}  // namespace

template <>
struct detail::Rules<Gemm> {
  static Array pull_back(const Gemm::Params& /*params*/, const Array& c, const Array& dc,
                         std::size_t input) {
    const Array left = input == 0 ? dc : flipped(input_of(c, 0));
    const Array right = input == 0 ? flipped(input_of(c, 1)) : dc;
    // The gradient of a transposed matrix is computed transposed, so that it lies in memory as the
    // matrix does and an optimiser reads the two in step.
    if (is_transpose(input_of(c, input))) {
      return flipped(product(flipped(right), flipped(left)));
    }
    return product(left, right);
  }

  /// Members that share a matrix make one tall product.
  static Array batched(const Gemm::Params& /*params*/, const Array& c, const Batched& batch) {
    const Arrays& in = batch.arrays;
    if (!batch.varies[1]) return side_by_side(c, batch, c.rank() - 2, 1);
    return batch.varies[0] ? matmul(in[0], in[1]) : flipped(matmul(flipped(in[1]), flipped(in[0])));
  }

  static std::size_t batch_rank(const Shape& result) { return result.size() - 2; }

  static AnyProblem fused(const Gemm::Params& /*params*/, const MapProgram& epilogue,
                          std::vector<Operand> operands) {
    return AnyProblem::of<FusedGemm>({epilogue}, std::move(operands));
  }
};

template <>
struct detail::Rules<Gemv> {
  static Array lower(const Gemv::Params& /*params*/, Inputs inputs, const Shape& /*result*/) {
    return squeeze(matmul(inputs[0], expand_dims(inputs[1], 1)), 1);
  }
};

template <>
struct detail::Rules<Dot> {
  static Array lower(NoParams /*params*/, Inputs inputs, const Shape& /*result*/) {
    return sum(inputs[0] * inputs[1]);
  }
};

bool detail::is_matrix_product(const Array& x) { return operation_of<Call<Gemm>>(x) != nullptr; }

Array matmul(const Array& a, const Array& b) {
  const Shape batch = detail::checked("matmul", {a, b}, [&] {
    expect(a.rank() >= 1 && b.rank() >= 1, "operands need at least one axis");
    expect(is_float(a.dtype()) && is_float(b.dtype()) &&
               (a.dtype() == DType::f64) == (b.dtype() == DType::f64),
           "operands need one floating-point dtype, so cast first");
    expect(a.extent(-1) == b.extent(b.rank() == 1 ? 0 : -2),
           "a needs as many columns as b has rows");
    return a.rank() == 1 || b.rank() == 1 ? Shape{} : broadcast_shapes(batch_of(a), batch_of(b));
  });
  if (b.rank() == 1) {
    if (a.rank() == 1) return detail::call<Dot>({}, {a, b}, {});
    if (a.rank() == 2) return detail::call<Gemv>({}, {a, b}, {a.extent(0)});
    return squeeze(matmul(a, expand_dims(b, 1)), -1);
  }
  if (a.rank() == 1) return matmul(flipped(b), a);

  const std::int64_t rows = a.extent(-2);
  const std::int64_t depth = a.extent(-1);
  const std::int64_t columns = b.extent(-1);
  const Shape shape = joined(batch, {rows, columns});
  // A batch against one matrix is one tall product, and so is that matrix's gradient.
  if (b.rank() == 2 && a.rank() > 2) {
    return reshape(matmul(reshape(a, {element_count(batch) * rows, depth}), b), shape);
  }
  return detail::call<Gemm>({},
                            {broadcast_to(a, joined(batch, {rows, depth})),
                             broadcast_to(b, joined(batch, {depth, columns}))},
                            shape);
}

Array dot(const Array& a, const Array& b) {
  if (a.rank() == 0 || b.rank() == 0) return a * b;
  if (b.rank() <= 2) return matmul(a, b);
  // Each row of a meets each matrix of b.
  const Shape rows = a.shape().subrange(0, a.rank() - 1);
  const Shape apart = joined(joined(rows, Dims::filled(b.rank() - 1, 1)), {a.extent(-1)});
  return detail::checked("dot", {a, b}, [&] { return squeeze(matmul(reshape(a, apart), b), -2); });
}

Array outer(const Array& a, const Array& b) {
  return reshape(a, {a.size(), 1}) * reshape(b, {b.size()});
}

Array magnitude_bound(const Array& x) {
  expect(is_float(x.dtype()), "magnitude_bound: it needs floats; cast first");
  if (x.size() == 0) return sum(x);
  const Array whole = source_of(x);
  const auto* elementwise = detail::operation_of<detail::Elementwise>(whole);
  const bool sums = detail::is_matrix_product(whole);
  if (sums || (elementwise != nullptr && elementwise->opcode == Opcode::multiply)) {
    const Array& a = detail::input_of(whole, 0);
    const Array& b = detail::input_of(whole, 1);
    if (source_of(a).size() + source_of(b).size() < whole.size()) {
      return magnitude_bound(a) * magnitude_bound(b) * (sums ? a.extent(-1) : 1);
    }
  }
  return max(abs(whole));
}

}  // namespace graft
