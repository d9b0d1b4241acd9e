// Operators that make a tensor from a few numbers.
#include <cmath>
#include <graft/onnx/support.hpp>
#include <limits>
#include <numbers>

#include "operators/table.hpp"

namespace graft::onnx::detail {
namespace {

Array constant(const Node& node) {
  for (const std::string_view name : {"value_int", "value_ints", "value_float", "value_floats"}) {
    if (!node.has_attribute(name)) continue;
    const Attribute& given = node.attribute(name);
    const std::vector<float> floats(given.reals.begin(), given.reals.end());
    node.tracer.spend(std::ssize(floats) / 1024 + std::ssize(given.integers) / 1024);
    const Array list = name.starts_with("value_int")
                           ? array_of(given.integers)
                           : Array::from<float>({std::ssize(floats)}, floats);
    return name.ends_with('s') ? list : Array(list.tensor().reshape({}));
  }
  return node.tensor("value");
}

Array filled(const Node& node) {
  const Shape shape(node.known_integers(0));
  return node.has_attribute("value") ? as_literal(node.tensor("value"), shape) : zeros(shape);
}

Array range(const Node& node) {
  const auto steps = [&]() -> long double {
    if (is_float(node[0].dtype())) {
      const auto number = [&](std::size_t input) {
        expect(node[input].size() == 1, "its inputs must be single numbers");
        return node.known_reals(input)[0];
      };
      return (number(1) - number(0)) / number(2);
    }
    return (static_cast<long double>(node.known_integer(1)) - node.known_integer(0)) /
           node.known_integer(2);
  }();
  expect(steps <= kMaxExtent, "the range has no end, or is over the limit of 2^32 elements");
  const auto count = static_cast<std::int64_t>(std::ceil(std::max(steps, 0.0L)));
  return reshape(node[0], {}) + arange(count, node[0].dtype()) * reshape(node[2], {});
}

Array eye(const Node& node) {
  expect(node[0].rank() == 2, "it needs a matrix");
  const Array above_diagonal =
      arange(node[0].extent(1)) - expand_dims(arange(node[0].extent(0)), 1);
  return converted(above_diagonal == node.integer("k", 0), node.dtype("dtype", node[0].dtype()));
}

Array triangle(const Node& node) {
  const Array k = node.has(1) ? reshape(node[1], {}) : zeros({}, DType::i64);
  const std::int64_t rows = node[0].extent(-2);
  const std::int64_t width = node[0].extent(-1);
  // Each element then takes one comparison, of the narrowest integers that will do.
  const DType dtype =
      rows + width < std::numeric_limits<std::int32_t>::max() ? DType::i32 : DType::i64;
  const Array columns = arange(width, dtype);
  const Array edge = expand_dims(cast(arange(rows) + clip(k, -rows, width), dtype), 1);
  return where(node.flag("upper", true) ? columns >= edge : columns <= edge, node[0], 0);
}

Array indicator(const Node& node) {
  expect(node[1].size() == 1 && node[2].size() == 2, "it needs one depth, and two values");
  const auto depth = node.value_of(cast(node[1], DType::i64)).item<std::int64_t>();
  const std::int64_t axis = node.integer("axis", -1);
  const Array labels = expand_dims(cast(node[0], DType::i64), axis);
  const Array hot =
      where(labels < 0, labels + depth, labels) == along(arange(depth), axis, labels.rank());
  const std::vector<Array> values = split(reshape(node[2], {2}), 2);
  return where(hot, values[1], values[0]);
}

Array cosine_window(const Node& node, double a0, double a1, double a2) {
  const std::int64_t size = moderate(node.known_integer(0));
  const Array angle = 2 * std::numbers::pi * arange(size, DType::f64) /
                      (node.flag("periodic", true) ? size : size - 1);
  return converted(a0 - a1 * cos(angle) + a2 * cos(2 * angle),
                   node.dtype("output_datatype", DType::f32));
}

Array hamming(const Node& node) {
  const double alpha = node.opset() < 29 ? 25.0 / 46 : 0.54;
  return cosine_window(node, node.real("alpha", alpha), node.real("beta", 1 - alpha), 0);
}

constexpr Operator kOperators[] = {
    {"BlackmanWindow", 1, [](const Node& node) { return cosine_window(node, 0.42, 0.5, 0.08); },
     "output_datatype periodic"},
    {"Constant", 0, constant, "value value_float value_floats value_int value_ints"},
    {"ConstantOfShape", 1, filled, "value"},
    {"EyeLike", 1, eye, "dtype k"},
    {"HammingWindow", 1, hamming, "alpha beta output_datatype periodic"},
    {"HannWindow", 1, [](const Node& node) { return cosine_window(node, 0.5, 0.5, 0); },
     "output_datatype periodic"},
    {"OneHot", 3, indicator, "axis", 1, 0},
    {"Range", 3, range, "stash_type=1", 1, 0},
    {"Trilu", {1, 2}, triangle, "upper"},
};

}  // namespace

Family constants() { return {"Constants and patterns", kOperators}; }

}  // namespace graft::onnx::detail
