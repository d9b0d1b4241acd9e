#include <graft/capabilities/gemm.hpp>
#include <graft/graph/products.hpp>
#include <graft/graph/views.hpp>

#include "operations/call.hpp"

namespace graft {
namespace {

Array flipped(const Array& x) { return swapaxes(x, -1, -2); }

Shape batch_of(const Array& x) { return x.shape().subrange(0, x.rank() - 2); }

Shape joined(Shape front, const Shape& back) {
  for (const std::int64_t extent : back) {
    front.push_back(extent);
  }
  return front;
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
    if (input_of(c, input).node().operation->name() == "transpose") {
      return flipped(matmul(flipped(right), flipped(left)));
    }
    return matmul(left, right);
  }
};

Array matmul(const Array& a, const Array& b) {
  const Shape batch = detail::checked("matmul", {a, b}, [&] {
    expect(a.rank() >= 1 && b.rank() >= 1, "operands need at least one axis");
    expect(a.extent(-1) == b.extent(b.rank() == 1 ? 0 : -2),
           "a needs as many columns as b has rows");
    return a.rank() == 1 || b.rank() == 1 ? Shape{} : broadcast_shapes(batch_of(a), batch_of(b));
  });
  if (b.rank() == 1) {
    return reshape(matmul(a, expand_dims(b, 1)), a.shape().subrange(0, a.rank() - 1));
  }
  if (a.rank() == 1)
    return reshape(matmul(expand_dims(a, 0), b), joined(batch_of(b), {b.extent(-1)}));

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

}  // namespace graft
