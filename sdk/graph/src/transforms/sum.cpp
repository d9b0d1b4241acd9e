#include "transforms/sum.hpp"

#include <algorithm>
#include <graft/graph/elementwise.hpp>
#include <map>

#include "operations/joining.hpp"

namespace graft::detail {
namespace {

Array plus(const Array& total, const Array& part) {
  return total.has_value() ? total + part : part;
}

/// Pieces along one axis that do not overlap, in order.
struct Layer {
  std::int64_t axis;
  std::int64_t end = 0;
  std::int64_t covered = 0;
  std::vector<Piece> pieces{};
};

std::vector<Layer> layers_of(const Arrays& embedded) {
  std::map<std::array<std::int64_t, 3>, Array> by_place;
  for (const Array& part : embedded) {
    const Cut cut = embedding_of(part).value();
    const auto axis = static_cast<std::int64_t>(resolve_axis(cut.axis, part.rank()));
    Array& values = by_place[{axis, cut.positions.start, cut.positions.stop}];
    values = cast(plus(values, input_of(part, 1)), part.dtype());
  }
  std::vector<Layer> layers;
  for (const auto& entry : by_place) {
    const std::int64_t axis = entry.first[0];
    const Slice positions{entry.first[1], entry.first[2]};
    auto layer = std::ranges::find_if(layers, [&](const Layer& other) {
      return other.axis == axis && other.end <= positions.start;
    });
    if (layer == layers.end()) layer = layers.insert(layer, {axis});
    layer->end = positions.stop;
    layer->covered += positions.stop - positions.start;
    layer->pieces.push_back({entry.second, {{axis, positions}}});
  }
  return layers;
}

}  // namespace

void Sum::add(const Array& part) {
  if (!part.has_value()) return;
  if (embedding_of(part)) {
    embedded_.push_back(part);
  } else {
    dense_ = plus(dense_, part);
  }
}

Array Sum::total() const {
  if (embedded_.size() <= 1) return embedded_.empty() ? dense_ : plus(dense_, embedded_[0]);
  const Array& model = embedded_[0];
  Array total = dense_;
  for (Layer& layer : layers_of(embedded_)) {
    if (layer.covered < model.extent(layer.axis)) {
      layer.pieces.insert(layer.pieces.begin(), {zeros_like(model), {}});
    }
    total = plus(total, assemble(layer.pieces, model.shape()));
  }
  return total;
}

Array Sum::settle(DType dtype) {
  if (!embedded_.empty()) dense_ = total();
  embedded_.clear();
  if (dense_.has_value() && dense_.dtype() != dtype) dense_ = cast(dense_, dtype);
  return dense_;
}

}  // namespace graft::detail
