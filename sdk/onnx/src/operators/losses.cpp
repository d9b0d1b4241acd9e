#include "operators/table.hpp"

namespace graft::onnx::detail {
namespace {

/// `log_probabilities` is [batch, classes, ...]. The node's other inputs are the labels, and each
/// class's weight.
Array negative_log_likelihood(const Node& node, const Array& log_probabilities) {
  const Array labels = cast(node[1], DType::i64);
  const Array picked = squeeze(take_along_axis(log_probabilities, expand_dims(labels, 1), 1), 1);
  Array weights = node.has(2) ? take(node[2], labels) : ones_like(picked);
  Array losses = -picked * weights;
  for (const std::int64_t ignored : node.attribute("ignore_index").integers) {
    weights = where(labels == ignored, 0, weights);
    losses = where(labels == ignored, 0, losses);
  }
  const std::string reduction = node.text("reduction", "mean");
  if (reduction == "none") return losses;
  return reduction == "sum" ? sum(losses) : sum(losses) / sum(weights);
}

Values cross_entropy(const Node& node) {
  const Array log_probabilities = log_softmax(node[0], 1);
  return {negative_log_likelihood(node, log_probabilities), log_probabilities};
}

constexpr std::string_view kAttributes = "ignore_index reduction=none|sum|mean";

constexpr Operator kOperators[] = {
    {"NegativeLogLikelihoodLoss",
     {2, 3},
     [](const Node& node) { return negative_log_likelihood(node, node[0]); },
     kAttributes,
     1,
     1},
    {"SoftmaxCrossEntropyLoss", {2, 3}, cross_entropy, kAttributes, 2, 1},
};

}  // namespace

Family losses() { return {"Losses", kOperators}; }

}  // namespace graft::onnx::detail
