#include "rows.hpp"

#include <fmt/format.h>

#include <graft/capabilities.hpp>
#include <graft/graph.hpp>

#include "measure.hpp"
#include "rows/operations.hpp"
#include "task.hpp"

namespace bench {
namespace {

using graft::Array;
using graft::Shape;
using graft::Tensor;
using Tensors = std::vector<Tensor>;

/// Far more than a GPU's cache holds.
Shape long_vector(bool small) { return {small ? 1 << 17 : 1 << 25}; }

/// A managed call on two of the inputs.
template <class C>
auto calling(const typename C::Params& params, std::size_t first, std::size_t second, Shape shape) {
  return [=](const graft::Runtime& runtime, const Tensors& inputs) {
    return [=, handle = runtime.require<C>(), result = Tensor(graft::DType::f32, shape)] {
      handle(params, inputs[first], inputs[second], result);
      return result;
    };
  };
}

void add_products(const Context& context, bool small, Rows& rows) {
  const std::vector<Shape> sizes =
      small ? std::vector<Shape>{{1, 64, 64, 64}, {8, 16, 16, 16}}
            : std::vector<Shape>{{1, 512, 512, 512},  {1, 2048, 2048, 2048}, {1, 4096, 4096, 4096},
                                 {1, 64, 2048, 1000}, {4096, 16, 16, 16},    {96, 128, 64, 128}};
  for (const Shape& size : sizes) {
    const auto matrices = [&](std::size_t down, std::size_t across) {
      return size[0] == 1 ? Shape{size[down], size[across]}
                          : Shape{size[0], size[down], size[across]};
    };
    const Task task{fmt::format("gemm {} of {} x {} x {}", size[0], size[1], size[2], size[3]),
                    "matmul", "eager", random_tensors({matrices(1, 2), matrices(2, 3)}),
                    calling<graft::Gemm>({}, 0, 1, matrices(1, 3))};
    rows.push_back(task.row(context));
  }
}

struct Layer {
  Shape x, w;
  std::int64_t stride = 1;
};

void add_convolution(const Context& context, const Layer& layer,
                     const std::optional<graft::Runtime>& without_cudnn, Rows& rows) {
  const auto& [x, w, stride] = layer;
  const std::int64_t padding = w[2] / 2;
  const graft::Convolution::Params params{
      {{stride, stride}, {1, 1}, {padding, padding}, {padding, padding}}, x[1] / w[1]};
  const Shape y = graft::Convolution::output_shape(params, x, w);
  const auto add = [&](const std::string& work, auto set_up) {
    const Task task{fmt::format("{} {} * {}, stride {}", work, to_string(x), to_string(w), stride),
                    work, std::to_string(stride), random_tensors({x, w, y}), set_up};
    rows.push_back(task.row(context));
    if (without_cudnn) rows.back().graft.push_back(task.on_graft("without cuDNN", *without_cudnn));
  };
  add("convolution", calling<graft::Convolution>(params, 0, 1, y));
  add("data_gradient", calling<graft::ConvolutionDataGradient>(params, 2, 1, x));
  add("filter_gradient", calling<graft::ConvolutionFilterGradient>(params, 0, 2, w));
}

void add_expression(const Context& context, const std::string& work, bool small,
                    Array (*function)(const Array&, const Array&), Rows& rows) {
  const Shape shape = long_vector(small);
  const Task task{fmt::format("elementwise {}, {} elements", work, shape[0]), work, "eager",
                  random_tensors({shape, shape}),
                  [=](const graft::Runtime& runtime, const Tensors& inputs) {
                    return [compiled = graft::compile(runtime, function), x = Array(inputs[0]),
                            y = Array(inputs[1])] { return compiled(x, y).tensor(); };
                  }};
  Row& row = rows.emplace_back(task.row(context));
  row.peers.push_back(task.on_torch(context, "PyTorch compiled", "compiled"));
  row.bytes = 3 * sizeof(float) * static_cast<double>(shape[0]);
}

void add_operation(const Context& context, const Operation& operation, Rows& rows) {
  const Task task{operation.title(), "operation", operation.name,
                  [=, runtime = context.runtime] { return operation.inputs(runtime); },
                  [=](const graft::Runtime& runtime, const Tensors& inputs) {
                    return [compiled = graft::compile(runtime, operation.function),
                            x = std::vector<Array>(inputs.begin(), inputs.end())] {
                      return compiled(x).tensor();
                    };
                  }};
  rows.push_back(task.row(context));
}

/// graft-bench's own rows for training, less the peers that are for a CPU.
Rows training_rows(const Context& context) {
  Rows rows;
  add_training_rows(context, rows);
  for (Row& row : rows) {
    std::erase_if(row.peers, [](const Contender& peer) {
      return peer.name != "PyTorch eager" && peer.name != "PyTorch compiled";
    });
    row.operations = 0;
  }
  std::erase_if(rows, [](const Row& row) { return row.peers.empty(); });
  return rows;
}

}  // namespace

Rows gpu_rows(const Context& context, bool small) {
  std::optional<graft::Runtime> without_cudnn;
  if (context.runtime.backends().at(0).name() == "cuda") {
    graft::Config config = context.config;
    config.plugins["cuda"]["cudnn"] = "false";
    without_cudnn.emplace(config);
  }

  Rows rows;
  add_products(context, small, rows);
  const std::vector<Layer> layers =
      small ? std::vector<Layer>{{{2, 8, 9, 9}, {8, 8, 3, 3}, 2}}
            : std::vector<Layer>{
                  {{16, 3, 224, 224}, {64, 3, 7, 7}, 2},    {{16, 64, 56, 56}, {64, 64, 3, 3}},
                  {{16, 256, 14, 14}, {256, 256, 3, 3}},    {{1, 128, 28, 28}, {128, 128, 3, 3}},
                  {{16, 128, 28, 28}, {256, 128, 3, 3}, 2}, {{16, 144, 56, 56}, {144, 1, 3, 3}},
                  {{16, 256, 14, 14}, {1024, 256, 1, 1}}};
  for (const Layer& layer : layers) {
    add_convolution(context, layer, without_cudnn, rows);
  }
  add_expression(context, "sum", small, [](const Array& x, const Array& y) { return x + y; }, rows);
  add_expression(
      context, "chain", small,
      [](const Array& x, const Array& y) { return tanh(x * y + 1) * sigmoid(x - y) + relu(x); },
      rows);

  // At the first scale a launch takes as long as the work, and at the second no cache holds it.
  for (const std::int64_t scale : {1, 32}) {
    for (const Operation& operation : drawn_operations(context, scale)) {
      if (!small || (scale == 1 && operation.name == "layer norm"))
        add_operation(context, operation, rows);
    }
  }
  add_gpu_model_rows(context, rows);

  Context other = context;
  other.runtime = without_cudnn.value_or(context.runtime);
  const Rows others = training_rows(other);
  for (std::size_t i = 0; Row& row : training_rows(context)) {
    const Contender& alternative = others[i++].graft[0];
    if (without_cudnn && row.name.contains("CNN")) {
      row.graft.push_back({"without cuDNN", alternative.set_up});
    }
    if (!small || row.name.ends_with("batch 1")) rows.push_back(std::move(row));
  }
  return rows;
}

double copy_ceiling(const Context& context, bool small) {
  const Task copy{"copy", "copy", "eager", random_tensors({long_vector(small)})};
  const Row row{.name = copy.name,
                .graft = {copy.on_torch(context, "PyTorch", "eager")},
                .peers = {},
                .calls = Task::kCalls};
  return 2 * sizeof(float) * static_cast<double>(long_vector(small)[0]) /
         measure(row, 5).graft[0].median;
}

}  // namespace bench
