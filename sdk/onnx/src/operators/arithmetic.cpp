// Operators on each element: arithmetic, elementary functions, comparisons, logic and casts.
#include <algorithm>

#include "operators/table.hpp"

namespace graft::onnx::detail {
namespace {

template <Array (*Function)(const Array&)>
Array unary(const Node& node) {
  return Function(node[0]);
}

/// The function of the first two inputs, then of that and the third, and so on.
template <Array (*Function)(const ArrayOrNumber&, const ArrayOrNumber&)>
Array combine(const Node& node) {
  const std::vector<Array> inputs = node.arrays();
  return std::ranges::fold_left_first(inputs, Function).value();
}

Array average(const Node& node) { return combine<(operator+)>(node) / node.arrays().size(); }

/// By squaring. Past an exponent of 63, only a base of 0, 1 or -1 does not overflow.
Array integer_power(Array base, const Array& exponent) {
  const Array count = abs(cast(exponent, DType::i64));
  const Array bits = minimum(count, 62 + (count & 1));
  const Array vanishes = (exponent < 0) & (abs(base) != 1);
  Array result = ones_like(base);
  for (int bit = 1; bit < 64; bit *= 2) {
    result = where((bits & bit) != 0, result * base, result);
    base = square(base);
  }
  return where(vanishes, 0, result);
}

Array power(const Node& node) {
  const Array& base = node[0];
  const Array& exponent = node[1];
  if (!is_float(base.dtype())) {
    if (!is_float(exponent.dtype())) return integer_power(base, exponent);
    return cast(pow(cast(base, DType::f64), cast(exponent, DType::f64)), base.dtype());
  }
  // Products are many times quicker, and GELU's usual approximation has a cube.
  if (exponent.rank() <= base.rank()) {
    if (node.constant(1) == 2) return square(base);
    if (node.constant(1) == 3) return square(base) * base;
  }
  return pow(base, cast(exponent, base.dtype()));
}

Array modulo(const Node& node) {
  return node.flag("fmod") ? fmod(node[0], node[1]) : remainder(node[0], node[1]);
}

Array clipped(const Node& node) {
  Array y = node[0];
  if (node.has_attribute("min")) y = maximum(y, node.real("min", 0));
  if (node.has(1)) y = maximum(y, node[1]);
  if (node.has_attribute("max")) y = minimum(y, node.real("max", 0));
  return node.has(2) ? minimum(y, node[2]) : y;
}

/// A count outside the width shifts every bit out.
Array shift(const Node& node) {
  const Array& x = node[0];
  const Array& count = node[1];
  const std::size_t width = 8 * size_of(x.dtype());
  const Array within = (count >= 0) & (count < width);
  if (node.text("direction") == "LEFT") return where(within, x << count, 0);
  return where(within, x >> count, (x >> (width - 1)) >> 1);
}

Array is_infinite(const Node& node) {
  const Array& x = node[0];
  const auto wanted = [&](const char* name) {
    return full({}, node.flag(name, true), DType::boolean);
  };
  return isinf(x) & where(x > 0, wanted("detect_positive"), wanted("detect_negative"));
}

Array error_function(const Node& node) {
  const Array& x = node[0];
  return is_float(x.dtype()) ? erf(x) : cast(erf(cast(x, DType::f64)), x.dtype());
}

// `saturate` and `round_mode` concern only the 8-bit floats.
constexpr Operator kOperators[] = {
    {"Abs", 1, unary<abs>},
    {"Acos", 1, unary<acos>},
    {"Acosh", 1, unary<acosh>},
    {"Add", 2, combine<(operator+)>},
    {"And", 2, combine<operator&>},
    {"Asin", 1, unary<asin>},
    {"Asinh", 1, unary<asinh>},
    {"Atan", 1, unary<atan>},
    {"Atanh", 1, unary<atanh>},
    {"BitShift", 2, shift, "direction=LEFT|RIGHT"},
    {"BitwiseAnd", 2, combine<operator&>},
    {"BitwiseNot", 1, unary<operator~ >},
    {"BitwiseOr", 2, combine<operator| >},
    {"BitwiseXor", 2, combine<operator^ >},
    {"Cast", 1, [](const Node& node) { return converted(node[0], node.dtype("to")); },
     "round_mode saturate to"},
    {"CastLike", 2, [](const Node& node) { return cast(node[0], node[1].dtype()); },
     "round_mode saturate"},
    {"Ceil", 1, unary<ceil>},
    {.name = "Clip", .inputs = {1, 3}, .map = clipped, .attributes = "max min", .settings_from = 1},
    {"Cos", 1, unary<cos>},
    {"Cosh", 1, unary<cosh>},
    {"Div", 2, combine<(operator/)>},
    {"Equal", 2, [](const Node& node) { return node[0] == node[1]; }},
    {"Erf", 1, error_function},
    {"Exp", 1, unary<exp>},
    {"Expm1", 1, unary<expm1>},
    {"Floor", 1, unary<floor>},
    {"Greater", 2, [](const Node& node) { return node[0] > node[1]; }},
    {"GreaterOrEqual", 2, [](const Node& node) { return node[0] >= node[1]; }},
    {"IsInf", 1, is_infinite, "detect_negative detect_positive"},
    {"IsNaN", 1, unary<isnan>},
    {"Less", 2, [](const Node& node) { return node[0] < node[1]; }},
    {"LessOrEqual", 2, [](const Node& node) { return node[0] <= node[1]; }},
    {"Log", 1, unary<log>},
    {"Log1p", 1, unary<log1p>},
    {"Max", {1, kAny}, combine<maximum>},
    {"Mean", {1, kAny}, average},
    {"Min", {1, kAny}, combine<minimum>},
    {"Mod", 2, modulo, "fmod"},
    {"Mul", 2, combine<(operator*)>},
    {"Neg", 1, [](const Node& node) { return -node[0]; }},
    {"Not", 1, unary<operator~ >},
    {"Or", 2, combine<operator| >},
    {.name = "Pow", .inputs = 2, .map = power, .settings_from = 1},
    {"Reciprocal", 1, [](const Node& node) { return 1 / node[0]; }},
    {"Round", 1, unary<round>},
    {"Sign", 1, unary<sign>},
    {"Sin", 1, unary<sin>},
    {"Sinh", 1, unary<sinh>},
    {"Sqrt", 1, unary<sqrt>},
    {"Sub", 2, [](const Node& node) { return node[0] - node[1]; }},
    {"Sum", {1, kAny}, combine<(operator+)>},
    {"Tan", 1, unary<tan>},
    {"Where", 3, [](const Node& node) { return where(node[0], node[1], node[2]); }},
    {"Xor", 2, combine<operator^ >},
};

}  // namespace

Family arithmetic() { return {"Arithmetic and logic", kOperators}; }

}  // namespace graft::onnx::detail
