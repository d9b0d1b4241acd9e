#include <graft/capabilities/capability.hpp>
#include <graft/graph/image.hpp>
#include <graft/nn/layers/normalization.hpp>

#include "layers/parameters.hpp"

namespace graft::nn {
namespace {

struct Affine {
  Array weight, bias;
};

/// Ones and zeros, which are parameters if `trained` is set.
Affine affine_of(const Scope& scope, DType dtype, const Shape& shape, bool trained) {
  if (!trained) return {ones(shape, dtype), zeros(shape, dtype)};
  return {scope.parameter("weight", dtype, shape, Initial::constant(1)),
          scope.parameter("bias", dtype, shape, Initial::constant(0))};
}

Array as_floats(const Array& x) {
  expect(is_float(x.dtype()), "it needs floats; cast first");
  return is_half(x.dtype()) ? cast(x, DType::f32) : x;
}

Axes all_but_channels(std::size_t rank) {
  Axes axes = Dims::iota(rank).subrange(1, rank);
  axes[0] = 0;
  return axes;
}

Array batch_normalized(const Array& x, const Scope& scope, const BatchNormOptions& options) {
  expect(x.rank() >= 2 && x.extent(1) > 0, "it needs the axes [batch, channels, ...]");
  const Shape channels{x.extent(1)};
  const auto [weight, bias] = affine_of(scope, x.dtype(), channels, options.affine);
  const Array past_mean = scope.buffer("running_mean", x.dtype(), channels, Initial::constant(0));
  const Array past_variance =
      scope.buffer("running_var", x.dtype(), channels, Initial::constant(1));
  const Array batches = scope.buffer("num_batches_tracked", DType::i64, {}, Initial::constant(0));

  Array centre = per_channel(past_mean, x.rank());
  Array variance = per_channel(past_variance, x.rank());
  if (scope.training()) {
    centre = scope.batch_mean(x, all_but_channels(x.rank()));
    variance = scope.batch_mean(square(x - centre), all_but_channels(x.rank()));
    const auto count = static_cast<double>(scope.batch_count(x.size() / x.extent(1)));
    if (count > 1) {
      const auto blend = [&](const Array& past, const Array& now) {
        return past + options.momentum * (graft::reshape(now, channels) - past);
      };
      scope.update("running_mean", blend(past_mean, centre));
      scope.update("running_var", blend(past_variance, variance * (count / (count - 1))));
      scope.update("num_batches_tracked", batches + 1);
    }
  }
  const Array scale = per_channel(weight, x.rank()) / sqrt(variance + options.epsilon);
  return (x - centre) * scale + per_channel(bias, x.rank());
}

Array layer_normalized(const Array& x, const Scope& scope, const LayerNormOptions& options) {
  expect(options.axes >= 1 && options.axes < std::ssize(x.shape()),
         "it needs the batch's axis and those that it normalises");
  const std::size_t first = x.rank() - options.axes;
  const Axes axes = Dims::iota(x.rank()).subrange(first, x.rank());
  const auto [weight, bias] =
      affine_of(scope, x.dtype(), x.shape().subrange(first, x.rank()), options.affine);
  const Array centred = x - mean(x, axes, true);
  const Array scale = 1 / sqrt(mean(square(centred), axes, true) + options.epsilon);
  return centred * scale * weight + bias;
}

}  // namespace

Layer batch_norm(const BatchNormOptions& options) {
  return {"batch_norm", [=](const Array& x, const Scope& scope) {
            return batch_normalized(as_floats(x), scope, options);
          }};
}

Layer layer_norm(const LayerNormOptions& options) {
  return {"layer_norm", [=](const Array& x, const Scope& scope) {
            return layer_normalized(as_floats(x), scope, options);
          }};
}

Layer lrn(const graft_lrn_params& params) {
  return {"lrn", [=](const Array& x) { return graft::lrn(x, params); }};
}

}  // namespace graft::nn
