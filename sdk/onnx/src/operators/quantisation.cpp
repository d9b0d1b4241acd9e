// Quantised models give the standard's results, but no backend computes in 8 bits, so they are no
// quicker than float32.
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

/// The inputs that hold a factor and its zero point.
struct Factor {
  std::size_t input, zero;
};

/// A factor less its zero point.
Array centred(const Node& node, Factor factor, std::int64_t axis, DType dtype) {
  expect(size_of(node[factor.input].dtype()) == 1, "it takes 8-bit integers");
  const Array x = cast(node[factor.input], dtype);
  return node.has(factor.zero) ? x - on_axis(cast(node[factor.zero], dtype), x, axis) : x;
}

/// The most that a factor's magnitude can be, once it is centred.
std::int64_t reach_of(const Node& node, Factor factor) {
  return node[factor.input].dtype() == DType::i8 && !node.has(factor.zero) ? 128 : 255;
}

/// Exact. float32 is twice as quick as float64, so it takes the sum in pieces that stay within its
/// whole numbers.
Array exact_product(const Node& node, Factor first, Factor second) {
  constexpr std::int64_t kWholeFloats = 1 << 24;
  // Each piece is a kernel, and keeps a result until all are added.
  constexpr std::int64_t kMostPieces = 16;
  const std::int64_t longest = kWholeFloats / (reach_of(node, first) * reach_of(node, second));
  const std::int64_t depth = node[first.input].extent(-1);
  const std::int64_t pieces = (depth + longest - 1) / longest;
  const DType dtype = pieces <= kMostPieces ? DType::f32 : DType::f64;
  const Array a = centred(node, first, -2, dtype);
  const Array b = centred(node, second, -1, dtype);
  const Array whole = matmul(a, b);  // This checks the shapes.
  if (pieces <= 1 || dtype == DType::f64) return whole;
  Array total;
  for (std::int64_t i = 0; i < pieces; ++i) {
    const Range terms{depth * i / pieces, depth * (i + 1) / pieces};
    const Array part = matmul(slice(a, -1, terms), slice(b, b.rank() > 1 ? -2 : 0, terms));
    total = i == 0 ? cast(part, DType::i32) : total + cast(part, DType::i32);
  }
  return total;
}

/// Exact once it is rounded: a backend's method may pass through fractions, as Winograd's does.
Array exact_convolution(const Node& node, Factor image, Factor filters) {
  return round(
      convolve(node, centred(node, image, 1, DType::f64), centred(node, filters, 0, DType::f64)));
}

Array integer_product(const Node& node) {
  return cast(exact_product(node, {0, 2}, {1, 3}), DType::i32);
}

Array integer_convolution(const Node& node) {
  return cast(exact_convolution(node, {0, 2}, {1, 3}), DType::i32);
}

/// Inputs 1 and 4 are the factors' scales, and 6 and 7 the result's scale and zero point.
Array requantised(const Node& node, const Array& sums, std::int64_t first_axis,
                  std::int64_t second_axis) {
  const Array scale = on_axis(node[1], sums, first_axis) * on_axis(node[4], sums, second_axis) /
                      on_axis(node[6], sums, first_axis);
  return quantised(cast(sums, scale.dtype()) * scale, on_axis(node[7], sums, first_axis));
}

Array linear_product(const Node& node) {
  return requantised(node, exact_product(node, {0, 2}, {3, 5}), -2, -1);
}

Array linear_convolution(const Node& node) {
  const Array sums = exact_convolution(node, {0, 2}, {3, 5});
  return requantised(node, node.has(8) ? with_bias(sums, cast(node[8], DType::f64)) : sums, 1, 1);
}

constexpr Operator kOperators[] = {
    {"ConvInteger", {2, 4}, integer_convolution, GRAFT_ONNX_WINDOW " group"},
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
