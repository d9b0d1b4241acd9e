#include "operations/joining.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <graft/capabilities/capability.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/joining.hpp>
#include <graft/graph/views.hpp>

#include "operations/elementwise.hpp"
#include "transforms/batching.hpp"

namespace graft {
namespace detail {
namespace {

class Join final : public Assembly {
 public:
  explicit Join(std::vector<std::vector<Cut>> places) : places_(std::move(places)) {}

  std::string name() const override { return "join"; }

  std::string attributes() const override {
    std::string bytes;
    for (const std::vector<Cut>& place : places_) {
      bytes += bytes_of(place.size());
      for (const Cut& cut : place) {
        bytes += bytes_of(cut);
      }
    }
    return bytes;
  }

  View part(const View& whole, std::size_t input) const override {
    View view = whole;
    for (const Cut& cut : places_[input]) {
      view = view.sliced(cut.axis, cut.positions);
    }
    return view;
  }

  Array pull_back(const Array& /*y*/, const Array& dy, std::size_t input) const override {
    Array gradient = dy;
    for (const Cut& cut : places_[input]) {
      gradient = cut_out(gradient, cut);
    }
    return gradient;
  }

  Array batched(const Array& y, const Batched& batch) const override {
    std::vector<std::vector<Cut>> places = places_;
    for (std::vector<Cut>& place : places) {
      for (Cut& cut : place) {
        cut.axis = behind_batch(cut.axis);
      }
    }
    return over_batch(std::make_shared<Join>(std::move(places)), y, batch);
  }

  std::string details() const override {
    std::string text;
    for (const std::vector<Cut>& place : places_) {
      text += text.empty() ? "at " : "; ";
      if (place.empty()) text += "all";
      for (const Cut& cut : place) {
        text.append(&cut == place.data() ? "" : " and ").append(describe(cut));
      }
    }
    return text;
  }

  const std::vector<std::vector<Cut>>& places() const { return places_; }

 private:
  std::vector<std::vector<Cut>> places_;
};

}  // namespace

std::string describe(const Cut& cut) {
  const auto [start, stop, step] = cut.positions;
  return fmt::format("{}:{}{} of axis {}", start, stop < 0 ? "" : std::to_string(stop),
                     step == 1 ? "" : fmt::format(":{}", step), cut.axis);
}

std::optional<Cut> embedding_of(const Array& array) {
  const Join* join = array.node().inputs.size() == 2 ? operation_of<Join>(array) : nullptr;
  if (join == nullptr || !join->places()[0].empty() || join->places()[1].size() != 1) return {};
  const Operation& around = *input_of(array, 0).node().operation;
  const Cut& cut = join->places()[1][0];
  const bool is_zero = is_literal(around) && around.as<Elementwise>()->immediate.integer == 0;
  return is_zero && cut.positions.step == 1 ? std::optional(cut) : std::nullopt;
}

Array assemble(const std::vector<Piece>& pieces, const Shape& shape) {
  std::vector<Array> inputs;
  std::vector<std::vector<Cut>> places;
  for (const auto& [values, place] : pieces) {
    if (values.size() == 0) continue;
    inputs.push_back(values);
    places.push_back(place);
  }
  const DType dtype = pieces[0].values.dtype();
  if (inputs.empty()) return zeros(shape, dtype);
  return make_array(std::make_shared<Join>(std::move(places)), std::move(inputs), dtype, shape);
}

}  // namespace detail

Array concatenate(const std::vector<Array>& parts, std::int64_t axis) {
  expect(!parts.empty(), "concatenate: it needs at least one array");
  const std::size_t along = resolve_axis(axis, parts[0].rank());
  Shape shape = parts[0].shape();
  shape[along] = 0;
  std::vector<detail::Piece> pieces;
  for (const Array& part : parts) {
    const std::int64_t start = shape[along];
    detail::checked("concatenate", {parts[0], part}, [&] {
      Shape others = part.shape();
      others[along] = start;
      expect(others == shape && part.dtype() == parts[0].dtype(),
             "arrays need one dtype, and shapes that differ only along the axis");
    });
    shape[along] += part.shape()[along];
    element_count(shape);
    pieces.push_back({part, {{axis, {start, shape[along]}}}});
  }
  return parts.size() == 1 ? parts[0] : detail::assemble(pieces, shape);
}

Array stack(const std::vector<Array>& parts, std::int64_t axis) {
  std::vector<Array> layers;
  for (const Array& part : parts) {
    detail::checked("stack", {parts[0], part},
                    [&] { expect(part.shape() == parts[0].shape(), "arrays need one shape"); });
    layers.push_back(expand_dims(part, axis));
  }
  return concatenate(layers, axis);
}

Array pad(const Array& x, const Dims& before, const Dims& after, Number value) {
  detail::checked("pad", {x}, [&] {
    expect(before.size() == x.rank() && after.size() == x.rank(),
           "it needs two counts for each axis");
    element_count(before);  // Throws for a count that is negative or absurd.
    element_count(after);
  });
  Shape shape = x.shape();
  std::vector<detail::Cut> place;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    place.push_back({static_cast<std::int64_t>(axis), {before[axis], before[axis] + shape[axis]}});
    shape[axis] += before[axis] + after[axis];
  }
  if (shape == x.shape()) return x;
  return detail::assemble({{full(shape, value, x.dtype()), {}}, {x, place}}, shape);
}

}  // namespace graft
