#include "rows/operations.hpp"

#include <fmt/format.h>

#include <cmath>
#include <graft/graph.hpp>

#include "peers/python.hpp"

namespace bench {
namespace {

using graft::Array;
using graft::DType;
using graft::Shape;
using graft::Tensor;
using Arrays = std::vector<Array>;

Array normalised(const Array& x, const graft::Over& over) {
  return (x - mean(x, over, true)) / sqrt(var(x, over, true) + 1e-5);
}

Array layer_norm(const Arrays& x) { return normalised(x[0], -1) * x[1] + x[2]; }
Array batch_norm(const Arrays& x) { return normalised(x[0], {0, 2, 3}); }
Array gelu(const Arrays& x) { return x[0] * 0.5 * (erf(x[0] * std::sqrt(0.5)) + 1); }

Array attention(const Arrays& x) {
  const double scale = 1 / std::sqrt(static_cast<double>(x[0].shape().back()));
  return matmul(softmax(matmul(x[0], swapaxes(x[1], -1, -2)) * scale), x[2]);
}

Runner graft_operation(const graft::Runtime& runtime, const Operation& operation) {
  const std::vector<Tensor> inputs = operation.inputs(runtime);
  const auto call = [function = graft::compile(runtime, operation.function),
                     x = Arrays(inputs.begin(), inputs.end())] { return function(x); };
  return {timed(call),
          [=] { return evaluate(runtime, cast(call(), DType::f32)).to_vector<float>(); }};
}

}  // namespace

std::string Operation::title() const {
  return fmt::format("{}, {} {}", name, name_of(dtype), to_string(shapes[0]));
}

std::vector<Tensor> Operation::inputs(const graft::Runtime& runtime) const {
  std::vector<Tensor> tensors;
  for (const Shape& shape : shapes) {
    const Array values(random_tensor(shape, tensors.size()));
    const bool positions = indexed && tensors.size() + 1 == shapes.size();
    const Array input =
        positions ? cast(abs(values) * (shapes[0][0] - 1), DType::i64) : cast(values, dtype);
    tensors.push_back(evaluate(runtime, input).tensor());
  }
  return tensors;
}

std::vector<Operation> drawn_operations(const Context& context, std::int64_t scale) {
  Sizes draw(context, 2);
  const Shape cube{scale * draw(40, 200), draw(40, 200), draw(40, 200)};
  const Shape matrix{scale * draw(200, 2000), draw(200, 1000)};
  const Shape row{matrix[1]};
  const std::int64_t side = draw(30, 80);
  const Shape images{scale * draw(4, 16), draw(16, 64), side, side};
  const Shape heads{scale * draw(1, 4), draw(4, 12), draw(60, 300), 64};
  const Shape picks{scale * draw(500, 3000)};
  const Shape factor{matrix[1], draw(100, 500)};
  const auto sum_1 = [](const Arrays& x) { return sum(x[0], 1); };
  const auto softmax_1 = [](const Arrays& x) { return softmax(x[0], 1); };
  return {
      {"sum over axis 0", [](const Arrays& x) { return sum(x[0], 0); }, {cube}},
      {"sum over axis 1", sum_1, {cube}},
      {"sum over axis 2", [](const Arrays& x) { return sum(x[0], 2); }, {cube}},
      {"max over axis 0", [](const Arrays& x) { return max(x[0], 0); }, {cube}},
      {"max over axis 2", [](const Arrays& x) { return max(x[0], 2); }, {cube}},
      {"argmax over axis 1", [](const Arrays& x) { return argmax(x[0], 1); }, {matrix}},
      {"cumsum over axis 1", [](const Arrays& x) { return cumsum(x[0], 1); }, {matrix}},
      {"softmax over axis 0", [](const Arrays& x) { return softmax(x[0], 0); }, {matrix}},
      {"softmax over axis 1", softmax_1, {matrix}},
      {"transpose", [](const Arrays& x) { return transpose(x[0]); }, {matrix}},
      {"add a row", [](const Arrays& x) { return x[0] + x[1]; }, {matrix, row}},
      {"gather rows",
       [](const Arrays& x) { return take(x[0], x[1]); },
       {matrix, picks},
       DType::f32,
       true},
      {"max pool 3 x 3 stride 2",
       [](const Arrays& x) { return max_pool(x[0], 3, {.stride = 2, .padding = 1}); },
       {images}},
      {"average pool 2 x 2", [](const Arrays& x) { return average_pool(x[0], 2); }, {images}},
      {"gelu", gelu, {matrix}},
      {"layer norm", layer_norm, {matrix, row, row}},
      {"batch norm", batch_norm, {images}},
      {"attention", attention, {heads, heads, heads}},
      {"sum over axis 1", sum_1, {cube}, DType::f64},
      {"softmax over axis 1", softmax_1, {matrix}, DType::f64},
      {"gelu", gelu, {matrix}, DType::f64},
      {"matmul", [](const Arrays& x) { return matmul(x[0], x[1]); }, {matrix, factor}, DType::f64},
  };
}

void add_operation_rows(const Context& context, Rows& rows) {
  for (const Operation& operation : drawn_operations(context)) {
    const auto peer = [&](const char* name, const char* library) {
      return context.python->contender(
          name, {library, "operation", operation.name,
                 [=, runtime = context.runtime] { return operation.inputs(runtime); }});
    };
    const auto ours = [=, runtime = context.runtime] {
      return graft_operation(runtime, operation);
    };
    rows.push_back({.name = operation.title(),
                    .graft = {{"compiled", ours}},
                    .peers = {peer("PyTorch", "torch"), peer("JAX", "jax")}});
  }
}

}  // namespace bench
