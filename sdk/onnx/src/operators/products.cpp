#include "operators/products.hpp"

#include "operators/table.hpp"

namespace graft::onnx::detail {

Array product(const Array& a, const Array& b) {
  if (is_float(a.dtype())) return matmul(a, b);
  matmul(cast(a, DType::f32), cast(b, DType::f32));  // Only for its check of the shapes.
  if (b.rank() == 1) return cast(sum(a * b, -1), a.dtype());
  return cast(sum(expand_dims(a, -1) * (a.rank() == 1 ? b : expand_dims(b, -3)), -2), a.dtype());
}

namespace {

Array scaled(const Array& x, double factor) { return factor == 1 ? x : x * factor; }

Array gemm(const Node& node) {
  expect(node[1].rank() == 2, "B must be a matrix");
  const Array a = node.flag("transA") && node[0].rank() > 1 ? swapaxes(node[0], -1, -2) : node[0];
  const Array b = node.flag("transB") ? transpose(node[1]) : node[1];
  const Array y = scaled(product(a, b), node.real("alpha", 1));
  const double beta = node.real("beta", 1);
  return node.has(2) && beta != 0 ? y + broadcast_to(scaled(node[2], beta), y.shape()) : y;
}

constexpr Operator kOperators[] = {
    {"Einsum",
     {1, kAny},
     [](const Node& node) { return einsum(node.text("equation"), node.arrays()); },
     "equation"},
    {"Gemm", {2, 3}, gemm, "alpha beta broadcast transA transB"},
    {"MatMul", 2, [](const Node& node) { return product(node[0], node[1]); }},
};

}  // namespace

Family products() { return {"Products", kOperators}; }

}  // namespace graft::onnx::detail
