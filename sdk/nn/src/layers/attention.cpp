#include <graft/capabilities/capability.hpp>
#include <graft/graph/activations.hpp>
#include <graft/nn/layers/activations.hpp>
#include <graft/nn/layers/attention.hpp>
#include <limits>

#include "layers/parameters.hpp"

namespace graft::nn {
namespace {

/// From [batch, time, features] to [batch, heads, time, features of a head].
Array by_head(const Array& x, std::int64_t heads) {
  return swapaxes(graft::reshape(x, {x.extent(0), x.extent(1), heads, x.extent(2) / heads}), 1, 2);
}

/// The softmax of the scores that are visible, or zeros where none is.
Array weights_of(const Array& scores, Array visible, bool causal) {
  constexpr double kHidden = -std::numeric_limits<double>::infinity();
  const bool may_see_nothing = visible.has_value();
  if (causal) {
    const Array past = arange(scores.extent(3)) <= expand_dims(arange(scores.extent(2)), 1);
    visible = visible.has_value() ? visible & past : past;
  }
  if (!visible.has_value()) return graft::softmax(scores);
  if (!may_see_nothing) return graft::softmax(where(visible, scores, kHidden));
  visible = broadcast_to(visible, scores.shape());
  const Array sees = any(visible, -1, true);
  return where(sees, graft::softmax(where(visible | ~sees, scores, kHidden)), 0);
}

}  // namespace

Array attend(const Array& queries, const Attended& attended, const Scope& scope, std::int64_t heads,
             const AttentionOptions& options) {
  const Array& source = attended.source;
  expect(queries.rank() == 3 && source.rank() == 3 && source.extent(0) == queries.extent(0) &&
             source.extent(2) == queries.extent(2),
         "it needs the axes [batch, time, features]");
  const std::int64_t width = queries.extent(2);
  expect(heads >= 1 && width % heads == 0, "the heads must divide the features");

  const DType dtype = queries.dtype();
  const auto bias_of = [&](const char* name, std::int64_t size) {
    return options.bias ? scope.parameter(name, dtype, {size}, Initial::constant(0)) : Array();
  };
  const double glorot = std::sqrt(6 / (4 * static_cast<double>(width)));
  const Array weight = scope.parameter("in_proj_weight", dtype, {3 * width, width},
                                       Initial::uniform(-glorot, glorot));
  const Array bias = bias_of("in_proj_bias", 3 * width);
  const auto project = [&](const Array& x, std::size_t part) {
    const Array offset = options.bias ? split(bias, 3)[part] : Array();
    return by_head(linear(x, split(weight, 3)[part], offset), heads);
  };

  const double scale = std::sqrt(static_cast<double>(heads) / static_cast<double>(width));
  const Array scores = matmul(project(queries, 0), swapaxes(project(source, 1), 2, 3)) * scale;
  const Array weights =
      dropout(options.dropout)(weights_of(scores, attended.visible, options.causal), scope);
  const Array mixed = swapaxes(matmul(weights, project(source, 2)), 1, 2);
  const Array out = scope.parameter("out_proj.weight", dtype, {width, width}, for_inputs(width));
  return linear(graft::reshape(mixed, queries.shape()), out, bias_of("out_proj.bias", width));
}

Layer attention(std::int64_t heads, const AttentionOptions& options) {
  return {"attention", [=](const Array& x, const Scope& scope) {
            expect(!scope.stepping(), "it needs the whole sequence, so it cannot be stepped");
            return attend(x, {x}, scope, heads, options);
          }};
}

}  // namespace graft::nn
