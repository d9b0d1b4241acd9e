#include "operators/convolutions.hpp"
#include "operators/table.hpp"

namespace graft::onnx::detail {
namespace {

/// A mean, and the variance about it, which stays accurate however large the mean is.
struct Moments {
  // Taking the difference the other way round keeps it from being shared with the result's, and so
  // from being stored.
  Moments(const Array& x, const Axes& axes)
      : centre(mean(x, axes, true)), variance(mean(square(centre - x), axes, true)) {}

  Array inverse_deviation(const Node& node) const {
    return 1 / sqrt(variance + node.real("epsilon", 1e-5));
  }

  Array centre;
  Array variance;
};

Array standardised(const Node& node, const Array& x, const Axes& axes) {
  const Moments moments(x, axes);
  return (x - moments.centre) * moments.inverse_deviation(node);
}

/// An input with a number for each channel of the first, in that one's dtype.
Array per_channel(const Node& node, std::size_t input) {
  return along(reshape(cast(node[input], node[0].dtype()), {node[0].extent(1)}), 1, node[0].rank());
}

Values batch_training(const Node& node) {
  const Array& x = node[0];
  const Axes axes = joined({0}, axes_from(x, 2));
  const Moments moments(x, axes);
  const double momentum = node.real("momentum", 0.9);
  const auto updated = [&](const Array& old, const Array& seen) {
    return old * momentum + cast(reshape(seen, old.shape()), old.dtype()) * (1 - momentum);
  };
  return {standardised(node, x, axes) * per_channel(node, 1) + per_channel(node, 2),
          updated(node[3], moments.centre), updated(node[4], moments.variance)};
}

Values batch(const Node& node) {
  if (node.flag("training_mode")) return batch_training(node);
  if (node.wants(1) || node.wants(2)) {
    throw UnsupportedError("BatchNormalization gives statistics only with training_mode = 1");
  }
  const Array scale =
      per_channel(node, 1) / sqrt(per_channel(node, 4) + node.real("epsilon", 1e-5));
  const std::optional<Node> conv = node.producer(0, "Conv");
  if (!conv) return {(node[0] - per_channel(node, 3)) * scale + per_channel(node, 2)};

  // Goes into the filters and the bias, which the compiler folds if they are constant.
  const Array& w = (*conv)[1];
  const Array bias =
      with_bias(-per_channel(node, 3), conv->optional(2)) * scale + per_channel(node, 2);
  return {with_bias(convolution((*conv)[0], w * along(scale, 0, w.rank()), options_for(*conv, w)),
                    bias)};
}

Array instance(const Node& node) {
  return standardised(node, node[0], axes_from(node[0], 2)) * per_channel(node, 1) +
         per_channel(node, 2);
}

Array group(const Node& node) {
  const Array& x = node[0];
  const std::int64_t groups = node.integer("num_groups");
  expect(groups > 0 && x.extent(1) % groups == 0, "num_groups must divide the channels");
  const Shape apart =
      joined({x.extent(0), groups, x.extent(1) / groups}, x.shape().subrange(2, x.rank()));
  const Array grouped = reshape(x, apart);
  // Before opset 21, the scale and the bias are for each group.
  const Shape each =
      joined({groups, node.opset() < 21 ? 1 : apart[2]}, Dims::filled(x.rank() - 2, 1));
  return reshape(standardised(node, grouped, axes_from(grouped, 2)) * reshape(node[1], each) +
                     reshape(node[2], each),
                 x.shape());
}

Axes last_axes(const Node& node) {
  return axes_from(node[0], resolve_axis(node.integer("axis", -1), node[0].rank()));
}

Values layer(const Node& node) {
  const Array& x = node[0];
  const Moments moments(x, last_axes(node));
  const Array inverse = moments.inverse_deviation(node);
  Array y = (x - moments.centre) * inverse * broadcast_to(node[1], x.shape());
  if (node.has(2)) y = y + broadcast_to(node[2], x.shape());
  const DType stash = node.dtype("stash_type", DType::f32);
  return {y, cast(moments.centre, stash), cast(inverse, stash)};
}

Array root_mean_square(const Node& node) {
  const Array& x = node[0];
  const Array inverse =
      1 / sqrt(mean(square(x), last_axes(node), true) + node.real("epsilon", 1e-5));
  return cast(x * inverse, node[1].dtype()) * broadcast_to(node[1], x.shape());
}

Array unit_length(const Node& node) {
  const Array& x = node[0];
  const std::int64_t axis = node.integer("axis", -1);
  const Array length = node.integer("p", 2) == 1 ? norm_1(x, axis, true) : norm(x, axis, true);
  return x / where(length == 0, 1, length);
}

Array mean_and_variance(const Node& node) {
  const Array& x = node[0];
  const Axes axes =
      node.has_attribute("axes") ? Axes(node.attribute("axes").integers) : Axes{0, 2, 3};
  const Moments moments(x, axes.empty() ? axes_from(x, 0) : axes);
  return (x - moments.centre) / (sqrt(moments.variance) + node.real("epsilon", 1e-9));
}

Array local_response(const Node& node) {
  return lrn(node[0], {.size = node.integer("size"),
                       .alpha = node.real("alpha", 1e-4),
                       .beta = node.real("beta", 0.75),
                       .bias = node.real("bias", 1)});
}

constexpr Operator kOperators[] = {
    {"BatchNormalization", 5, batch, "epsilon is_test=1 momentum spatial=1 training_mode", 3, 3, 1,
     [](const NodeRecord& node) { return node.outputs.size() > 1; }},
    {"GroupNormalization", 3, group, "epsilon num_groups stash_type=1"},
    {"InstanceNormalization", 3, instance, "epsilon"},
    {"LRN", 1, local_response, "alpha beta bias size"},
    {"LayerNormalization", {2, 3}, layer, "axis epsilon stash_type=1", 3},
    {"LpNormalization", 1, unit_length, "axis p=1|2"},
    {"MeanVarianceNormalization", 1, mean_and_variance, "axes epsilon"},
    {"RMSNormalization", 2, root_mean_square, "axis epsilon stash_type=1"},
};

}  // namespace

Family normalisation() { return {"Normalisation", kOperators}; }

}  // namespace graft::onnx::detail
