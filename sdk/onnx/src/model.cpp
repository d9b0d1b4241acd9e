#include <fmt/format.h>

#include "trace/tracer.hpp"

namespace graft::onnx {

Model::Model(std::shared_ptr<const detail::Document> document) : document_(std::move(document)) {
  for (const detail::Initializer& weight : document_->weights) {
    weights_.push_back(document_->tensors[weight.tensor]);
  }
}

const std::vector<Port>& Model::inputs() const { return document_->inputs; }
const std::vector<Port>& Model::optional_inputs() const { return document_->optional_inputs; }
const std::vector<Port>& Model::outputs() const { return document_->outputs; }
const std::vector<std::filesystem::path>& Model::external_files() const {
  return document_->external_files;
}
const std::vector<std::string>& Model::weight_names() const { return document_->weight_names; }

std::vector<Array> Model::operator()(const std::vector<Array>& inputs) const {
  return detail::Tracer(*document_, nullptr).run(weights_, inputs);
}

Model Model::with_weights(std::vector<Array> weights) const {
  if (weights.size() != weights_.size()) {
    throw ShapeError(fmt::format("{} has {} weights, not {}", document_->source, weights_.size(),
                                 weights.size()));
  }
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i].dtype() == weights_[i].dtype() && weights[i].shape() == weights_[i].shape())
      continue;
    throw ShapeError(fmt::format("the weight {} of {} is {}, not {}",
                                 detail::in_quotes(weight_names()[i]), document_->source,
                                 to_string(weights_[i]), to_string(weights[i])));
  }
  Model changed = *this;
  changed.weights_ = std::move(weights);
  return changed;
}

}  // namespace graft::onnx
