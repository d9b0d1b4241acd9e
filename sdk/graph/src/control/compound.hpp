// Operations that hold a graph of their own and have several results. The node of such an operation
// is no value: only Result nodes read it. Each transformation is told which results are in use.
#pragma once

#include "control/body.hpp"

namespace graft::detail {

struct Result final : Operation {
  explicit Result(std::size_t which) : index(which) {}
  std::string name() const override { return "result"; }
  std::string attributes() const override { return bytes_of(index); }

  std::size_t index;
};

/// Values, and the tangent of each. An empty Array stands for zero.
struct Tangents {
  Arrays values, tangents;
};

/// Below, `results` are Result nodes of one node of this operation, and there is at least one.
class Compound : public Operation {
 public:
  explicit Compound(Body traced) : body(std::move(traced)) {}

  std::string attributes() const override { return details() + body.fingerprint(); }
  unsigned marks() const final { return kCompound; }

  /// By input: whether these results depend on it.
  virtual std::vector<bool> reads(const Arrays& results) const = 0;
  /// The same results from these inputs, by work that computes nothing else.
  virtual Arrays restricted(const Arrays& results, const Arrays& inputs) const = 0;
  /// Which of the body's results stands for the one with this index, once it is restricted.
  virtual std::size_t position_of(std::size_t index) const { return index; }

  /// By input: its gradient if that is `wanted` and not zero, else an empty Array.
  virtual Arrays pull_back_all(const Arrays& results, const Arrays& cotangents,
                               const std::vector<bool>& wanted) const = 0;
  /// Given the inputs' tangents. By default it transposes `pull_back_all`.
  virtual Tangents push_forward_all(const Arrays& results, const Arrays& tangents) const;
  /// Each result for the whole batch.
  virtual Arrays batched_all(const Arrays& results, const Batched& batch) const = 0;

  const Body body;
};

inline Array make_compound(std::shared_ptr<const Compound> operation, Arrays inputs) {
  return make_array(std::move(operation), std::move(inputs), DType::f32, {});
}

inline Array make_result(const Array& whole, std::size_t index, DType dtype, const Shape& shape) {
  return make_array(std::make_shared<Result>(index), {whole}, dtype, shape);
}

/// One result for each of the models, with its dtype and shape.
Arrays make_results(const Array& whole, std::span<const Array> models);

/// Null unless the array is the node of a compound operation.
inline const Compound* compound_of(const Array& array) {
  return (array.node().marks & kCompound) == 0 ? nullptr : operation_of<Compound>(array);
}

inline bool is_result(const Array& array) {
  return (array.node().marks & kCompound) != 0 && operation_of<Result>(array) != nullptr;
}

inline std::size_t index_of(const Array& result) { return operation_of<Result>(result)->index; }

/// The node of which these are results, and its inputs.
inline const Array& whole_of(const Arrays& results) { return input_of(results[0], 0); }
inline const Arrays& inputs_behind(const Arrays& results) {
  return whole_of(results).node().inputs;
}

/// The array that each result's index picks.
Arrays picked_by(const Arrays& results, std::span<const Array> choices);

/// The same values, with each compound operation behind them restricted to what they need of it.
Arrays with_compounds_restricted(std::span<const Array> outputs);

}  // namespace graft::detail
