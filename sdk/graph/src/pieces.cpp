#include "pieces.hpp"

#include <algorithm>

namespace graft::detail {
namespace {

// Short enough for a piece's program to be kept. It has many divisors, so that few pieces differ
// only in where they cut a pattern.
constexpr std::size_t kPieceLength = 720;

class Pieces {
 public:
  Pieces(const Arrays& order, const Arrays& results)
      : order_(order), last_use_(order.size()), is_view_(order.size()), values_(order.size()) {
    for (std::size_t i = 0; i < order.size(); ++i) {
      positions_.insert(order[i], i);
      is_view_[i] = operation_of<Rearrangement>(order[i]) != nullptr;
    }
    for (const Array& result : results) {
      last_use_[positions_.at(result)] = order.size();
      is_view_[positions_.at(result)] = false;  // A result is contiguous.
    }
    for (std::size_t i = order.size(); i-- > 0;) {
      for (const Array& input : order[i].node().inputs) {
        std::size_t& last = last_use_[positions_.at(input)];
        last = std::max(last, is_view_[i] ? last_use_[i] : i);
      }
    }
  }

  /// Computes what later pieces need of the nodes from `first` up to `end`. Views and literals need
  /// no memory, so they are left to their readers.
  void compute(std::size_t first, std::size_t end, const LeafFunction& evaluate) {
    std::vector<std::size_t> needed;
    Arrays lazy;
    for (std::size_t i = first; i < end; ++i) {
      restate(i);
      if (last_use_[i] < end || is_view_[i] || order_[i].node().inputs.empty()) continue;
      needed.push_back(i);
      lazy.push_back(values_[i]);
    }
    Arrays computed = evaluate(lazy);
    for (std::size_t k = 0; k < needed.size(); ++k) {
      values_[needed[k]] = std::move(computed[k]);
    }
    for (std::size_t i = first; i < end; ++i) {
      if (is_view_[i] && last_use_[i] >= end && !values_[i].is_evaluated()) restate(i);
    }
    for (const Array& array : std::span(order_).subspan(first, end - first)) {
      for (const Array& input : array.node().inputs) {
        if (const std::size_t i = positions_.at(input); last_use_[i] < end) values_[i] = {};
      }
    }
  }

  Arrays values_of(const Arrays& arrays) const {
    Arrays values;
    values.reserve(arrays.size());
    for (const Array& array : arrays) {
      values.push_back(values_[positions_.at(array)]);
    }
    return values;
  }

 private:
  /// A view of data becomes data, so that slices at different places make the same program.
  void restate(std::size_t i) {
    Arrays inputs = values_of(order_[i].node().inputs);
    if (is_view_[i] && inputs[0].is_evaluated()) {
      const Tensor& data = inputs[0].tensor();
      const auto view =
          operation_of<Rearrangement>(order_[i])->apply(data.layout(), order_[i].shape());
      if (view) {
        values_[i] = *view == data.layout() ? inputs[0] : Array(data.view(*view));
        return;
      }
    }
    values_[i] = with_inputs(order_[i], std::move(inputs));
  }

  const Arrays& order_;
  NodeMap<std::size_t> positions_;
  std::vector<std::size_t> last_use_;  ///< By any node that is no view, also by way of views.
  std::vector<bool> is_view_;
  Arrays values_;
};

}  // namespace

bool is_better_in_pieces(const Arrays& order) {
  // A cut may store a value that fusion would have spared, and `on` reaches back across any cut.
  constexpr std::int64_t kSmall = 1024;
  const auto may_be_cut = [](const Array& array) {
    const Node& node = array.node();
    return (node.marks & kCompound) == 0 && node.operation->as<Pin>() == nullptr &&
           (array.size() <= kSmall || node.operation->as<Computation>() == nullptr ||
            node.inputs.empty());
  };
  return order.size() > 4 * kPieceLength && std::ranges::all_of(order, may_be_cut);
}

Arrays evaluate_in_pieces(const Arrays& order, const Arrays& results,
                          const LeafFunction& evaluate) {
  Pieces pieces(order, results);
  for (std::size_t first = 0; first < order.size(); first += kPieceLength) {
    pieces.compute(first, std::min(first + kPieceLength, order.size()), evaluate);
  }
  return evaluate(pieces.values_of(results));
}

}  // namespace graft::detail
