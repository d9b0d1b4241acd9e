// Convolutions and their gradients beside oneDNN, and Im2Col and Col2Im beside PyTorch.
#include <fmt/format.h>

#include <graft/capabilities/columns.hpp>

#include "peers/onednn.hpp"
#include "peers/python.hpp"

namespace bench {
namespace {

using graft::Tensor;

/// Square taps on a square image, padded by half the taps.
struct Layer {
  std::int64_t batch, channels, side, filters, taps;
  std::int64_t stride = 1;
  std::int64_t groups = 1;

  std::string name() const {
    const std::string grouping =
        groups == channels ? ", depthwise" : fmt::format(", {} groups", groups);
    return fmt::format("{0} x {0}{1}{2}, {3} to {4} channels at {5} x {5}, batch {6}", taps,
                       stride > 1 ? fmt::format(" stride {}", stride) : "",
                       groups > 1 ? grouping : "", channels, filters, side, batch);
  }

  graft::Convolution::Params params() const {
    const std::int64_t padding = taps / 2;
    return {{.stride = {stride, stride},
             .pad_before = {padding, padding},
             .pad_after = {padding, padding}},
            groups};
  }

  graft::Shape x() const { return {batch, channels, side, side}; }
  graft::Shape w() const { return {filters, channels / groups, taps, taps}; }
  graft::Shape y() const { return graft::Convolution::output_shape(params(), x(), w()); }

  ConvolutionWork work(Pass pass) const {
    return {pass, params(), random_tensor(x(), 1), random_tensor(w(), 2), random_tensor(y(), 3)};
  }

  /// Those of the direct method, so Winograd's can pass the ceiling.
  double operations() const {
    const std::int64_t terms = channels / groups * taps * taps;
    return static_cast<double>(2 * graft::element_count(y()) * terms);
  }
};

Tensor channels_last(const Tensor& image) {
  return image.transpose({0, 2, 3, 1}).clone().transpose({0, 3, 1, 2});
}

template <class C>
Runner calling(const graft::Runtime& runtime, const typename C::Params& params,
               const auto&... tensors) {
  const auto handle = runtime.require<C>();
  const auto call = [=, backend = handle.prepare(params, tensors...).backend()] {
    handle(params, tensors...);
    backend.wait();
  };
  return {timed(call), values_of(std::vector{tensors...}.back())};
}

/// Images are channels-last, as between the layers of a compiled network. Weights are constant.
Runner graft_convolution(const graft::Runtime& runtime, const ConvolutionWork& work) {
  const Tensor x = channels_last(work.x);
  const Tensor y = channels_last(work.y);
  if (work.pass == Pass::filter_gradient) {
    return calling<graft::ConvolutionFilterGradient>(runtime, work.params, x, y, work.w);
  }
  const Tensor& w = work.w.freeze();
  return work.pass == Pass::forward
             ? calling<graft::Convolution>(runtime, work.params, x, w, y)
             : calling<graft::ConvolutionDataGradient>(runtime, work.params, y, w, x);
}

void add_pass(const Context& context, Rows& rows, const Layer& layer, Pass pass) {
  constexpr const char* kNames[] = {"convolution", "data gradient", "filter gradient"};
  const auto ours = [=, runtime = context.runtime] {
    return graft_convolution(runtime, layer.work(pass));
  };
  rows.push_back({.name = fmt::format("{} {}", kNames[static_cast<int>(pass)], layer.name()),
                  .graft = {{"managed", ours}},
                  .peers = {{"oneDNN", [=] { return onednn_convolution(layer.work(pass)); }}},
                  .operations = layer.operations()});
}

void add_columns(const Context& context, Rows& rows, const Layer& layer) {
  const graft::Im2Col::Params params{{layer.taps, layer.taps}, layer.params().window};
  const graft::Shape image = layer.x();
  const graft::Shape columns = graft::Im2Col::output_shape(params, image);
  const auto add = [&]<class C>(C /*capability*/, const char* name, graft::Shape from,
                                graft::Shape to) {
    const auto ours = [=, runtime = context.runtime] {
      return calling<C>(runtime, params, random_tensor(from, 1), Tensor(graft::DType::f32, to));
    };
    const auto inputs = [=] {
      return std::vector{random_tensor(from, 1),
                         Tensor::from<std::int64_t>({3}, {layer.side, layer.taps, layer.stride})};
    };
    rows.push_back(
        {.name = fmt::format("{0} {1} x {1} stride {2}, {3} channels at {4} x {4}, batch {5}", name,
                             layer.taps, layer.stride, layer.channels, layer.side, layer.batch),
         .graft = {{"managed", ours}},
         .peers = {context.python->contender("PyTorch", {"torch", "operation", name, inputs})},
         .bytes =
             4.0 * static_cast<double>(graft::element_count(from) + graft::element_count(to))});
  };
  add(graft::Im2Col{}, "im2col", image, columns);
  add(graft::Col2Im{}, "col2im", columns, image);
}

std::vector<Layer> drawn_layers(const Context& context) {
  Sizes draw(context, 1);
  std::vector<Layer> layers;
  for (const auto& [taps, stride] : {std::pair{3, 1}, {1, 1}, {5, 2}}) {
    layers.push_back({draw(1, 8), draw(20, 200), draw(10, 50), draw(20, 200), taps, stride});
  }
  const std::int64_t channels = draw(20, 400);
  layers.push_back({draw(1, 8), channels, draw(10, 50), channels, 5, 1, channels});
  const std::int64_t groups = draw(4, 32);
  const std::int64_t grouped = groups * draw(2, 32);
  layers.push_back({draw(1, 8), grouped, draw(10, 50), grouped, 3, 1, groups});
  return layers;
}

}  // namespace

void add_convolution_rows(const Context& context, Rows& rows) {
  // ResNet's four stages, and then other layers of it, of ResNeXt and of MobileNetV2.
  for (const std::int64_t batch : {1, 16}) {
    for (const std::int64_t scale : {1, 2, 4, 8}) {
      add_pass(context, rows, {batch, 64 * scale, 56 / scale, 64 * scale, 3}, Pass::forward);
    }
  }
  for (const Layer& layer : {Layer{1, 3, 224, 64, 7, 2},
                             {1, 64, 56, 256, 1},
                             {1, 2048, 7, 512, 1},
                             {1, 144, 56, 24, 1},
                             {1, 128, 28, 256, 3, 2},
                             {2, 20, 23, 52, 5, 2},
                             {1, 256, 28, 256, 3, 1, 32},
                             {1, 96, 112, 96, 3, 2, 96},
                             {1, 144, 56, 144, 3, 1, 144},
                             {1, 960, 7, 960, 3, 1, 960}}) {
    add_pass(context, rows, layer, Pass::forward);
  }
  for (const Layer& layer : {Layer{8, 128, 28, 128, 3},
                             {8, 256, 14, 512, 1},
                             {8, 64, 56, 128, 3, 2},
                             {8, 128, 56, 128, 3, 1, 32},
                             {8, 512, 14, 512, 3, 1, 32},
                             {8, 192, 28, 192, 3, 1, 192},
                             {8, 144, 56, 144, 3, 2, 144}}) {
    add_pass(context, rows, layer, Pass::data_gradient);
    add_pass(context, rows, layer, Pass::filter_gradient);
  }
  // With so few pixels, writing the result is much of the work.
  for (const Layer& layer : {Layer{1, 256, 4, 256, 3}, {1, 256, 7, 256, 3}, {2, 256, 7, 256, 3}}) {
    add_pass(context, rows, layer, Pass::filter_gradient);
  }
  for (const Layer& layer : drawn_layers(context)) {
    for (const Pass pass : {Pass::forward, Pass::data_gradient, Pass::filter_gradient}) {
      add_pass(context, rows, layer, pass);
    }
  }
  add_columns(context, rows, {1, 64, 56, 0, 3});
  add_columns(context, rows, {8, 19, 37, 0, 5, 2});
}

}  // namespace bench
