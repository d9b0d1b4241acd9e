#include <algorithm>

#include "operators/convolutions.hpp"
#include "operators/table.hpp"
#include "operators/window.hpp"

namespace graft::onnx::detail {
namespace {

/// A scale or zero point for the whole of x, for each position on an axis, or for each block there.
Array spread(const Node& node, const Array& parameter, const Array& x) {
  const std::int64_t axis = node.integer("axis", 1);
  const std::int64_t block = node.integer("block_size", 0);
  if (block > 0)
    return broadcast_to(take(parameter, arange(x.extent(axis)) / block, axis), x.shape());
  if (parameter.size() == 1) return reshape(parameter, {});
  return broadcast_to(along(parameter, axis, x.rank()), x.shape());
}

/// The cast saturates.
Array quantised(const Array& real, const Array& zero) {
  expect(is_integer(zero.dtype()), "it quantises to integers only");
  return cast(round(real) + cast(zero, real.dtype()), zero.dtype());
}

Array quantise(const Node& node) {
  const Array x = cast(node[0], node[1].dtype());
  const Array zero =
      node.has(2) ? spread(node, node[2], x) : zeros({}, node.dtype("output_dtype", DType::u8));
  return quantised(x / spread(node, node[1], x), zero);
}

Array dequantise(const Node& node) {
  Array x = cast(node[0], DType::i32);
  if (node.has(2)) x = x - cast(spread(node, node[2], x), DType::i32);
  const Array y = cast(x, node[1].dtype()) * spread(node, node[1], x);
  return converted(y, node.dtype("output_dtype", y.dtype()));
}

Values quantise_dynamically(const Node& node) {
  const Array& x = node[0];
  const Array lowest = minimum(min(x), 0);
  const Array span = maximum(max(x), 0) - lowest;
  const Array scale = where(span == 0, 1, span / 255);
  const Array zero = cast(round(-lowest / scale), DType::u8);
  return {quantised(x / scale, zero), scale, zero};
}

/// A scale or zero point for the whole of x, or for each position on an axis.
Array on_axis(const Array& parameter, const Array& x, std::int64_t axis) {
  if (parameter.size() == 1) return reshape(parameter, {});
  return parameter.rank() == 1 ? along(parameter, axis, x.rank()) : parameter;
}

/// An input with its zero point, which is left out if the model stores zeros there.
Quantised factor(const Node& node, std::size_t input, std::size_t zero, std::int64_t axis) {
  const auto is_zero = [](std::byte byte) { return byte == std::byte{0}; };
  if (!node.has(zero)) return {node[input]};
  if (const Array known = known_value(node[zero]); known.has_value()) {
    const Tensor stored = known.tensor().contiguous();
    if (std::ranges::all_of(stored.read_bytes(), is_zero)) return {node[input]};
  }
  return {node[input], on_axis(node[zero], node[input], axis)};
}

Array integer_product(const Node& node) {
  return integer_matmul(factor(node, 0, 2, -2), factor(node, 1, 3, -1));
}

Array integer_correlation(const Node& node) {
  return integer_convolution(factor(node, 0, 2, 1), factor(node, 1, 3, 0),
                             options_for(node, node[1]));
}

/// Inputs 1 and 4 are the factors' scales, and 6 and 7 the result's scale and zero point.
Array requantised(const Node& node, const Array& sums, std::int64_t first_axis,
                  std::int64_t second_axis) {
  const Array scale = on_axis(node[1], sums, first_axis) * on_axis(node[4], sums, second_axis) /
                      on_axis(node[6], sums, first_axis);
  return quantised(cast(sums, scale.dtype()) * scale, on_axis(node[7], sums, first_axis));
}

Array linear_product(const Node& node) {
  const Array sums = integer_matmul(factor(node, 0, 2, -2), factor(node, 3, 5, -1));
  if (node[3].rank() > 1) return requantised(node, sums, -2, -1);
  return squeeze(requantised(node, expand_dims(sums, -1), -2, -1), -1);
}

Array linear_convolution(const Node& node) {
  const Array sums =
      integer_convolution(factor(node, 0, 2, 1), factor(node, 3, 5, 0), options_for(node, node[3]));
  return requantised(node, node.has(8) ? with_bias(sums, cast(node[8], DType::i32)) : sums, 1, 1);
}

constexpr Operator kOperators[] = {
    {"ConvInteger", {2, 4}, integer_correlation, GRAFT_ONNX_WINDOW " group"},
    {"DequantizeLinear", {2, 3}, dequantise, "axis block_size output_dtype", 1, 0},
    {"DynamicQuantizeLinear", 1, quantise_dynamically, "", 3},
    {"MatMulInteger", {2, 4}, integer_product},
    {"QLinearConv", {8, 9}, linear_convolution, GRAFT_ONNX_WINDOW " group", 1, 0},
    {"QLinearMatMul", 8, linear_product, "", 1, 0},
    {"QuantizeLinear",
     {2, 3},
     quantise,
     "axis block_size output_dtype precision=0|1 saturate",
     1,
     1},
};

}  // namespace

Family quantisation() { return {"Quantisation", kOperators}; }

}  // namespace graft::onnx::detail
