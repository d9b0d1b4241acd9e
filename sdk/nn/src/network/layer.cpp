#include <fmt/format.h>

#include <graft/nn/layer.hpp>

#include "network/pass.hpp"

namespace graft::nn {
namespace {

/// Names its layer already, so the layers around that one leave it alone.
class LayerError : public ShapeError {
 public:
  using ShapeError::ShapeError;
};

}  // namespace

Layer::Layer(std::string kind, Layer layer)
    : function_(std::move(layer.function_)),
      kind_(std::move(kind)),
      name_(std::move(layer.name_)) {}

Array Layer::operator()(const Array& x, const Scope& scope) const {
  std::vector<detail::LayerRecord>* records = scope.pass_->records;
  const std::size_t record = records ? records->size() : 0;
  if (records) records->push_back({scope.prefix_, kind_});
  try {
    Array y = function_(x, scope);
    if (records) (*records)[record].output = y.shape();
    return y;
  } catch (const LayerError&) {
    throw;
  } catch (const ShapeError& error) {
    const std::string& prefix = scope.prefix_;
    const std::string layer =
        prefix.empty() ? kind_
                       : fmt::format("layer {} ({})", prefix.substr(0, prefix.size() - 1), kind_);
    throw LayerError(fmt::format("{}, given {}: {}", layer, to_string(x), error.what()));
  }
}

Layer named(std::string name, Layer layer) {
  layer.name_ = std::move(name);
  return layer;
}

}  // namespace graft::nn
