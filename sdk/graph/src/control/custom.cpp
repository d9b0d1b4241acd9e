// A function with the user's own rule for its derivative.
#include <algorithm>
#include <graft/graph/derivatives.hpp>

#include "control/compound.hpp"
#include "transforms/batching.hpp"
#include "transforms/reverse.hpp"

namespace graft::detail {
namespace {

/// The inputs are x and what was captured. The body's parameters are y and dy, and then those. Its
/// results are y, which needs only the inputs, and then dx.
class Custom final : public Compound {
 public:
  Custom(Body traced, std::size_t outputs) : Compound(std::move(traced)), outputs_(outputs) {}

  std::string name() const override { return "custom"; }

  std::vector<bool> reads(const Arrays& results) const override {
    const std::vector<bool> read = body.parameters_behind(picked_by(results, y()));
    return {read.begin() + 2 * std::ssize(y()), read.end()};
  }

  Arrays restricted(const Arrays& results, const Arrays& inputs) const override {
    return body.apply(with_compounds_restricted(picked_by(results, y())),
                      forward_arguments(inputs));
  }

  Arrays pull_back_all(const Arrays& results, const Arrays& cotangents,
                       const std::vector<bool>& wanted) const override {
    const Arrays& inputs = inputs_behind(results);
    std::vector<Sum> sums(outputs_);
    for (std::size_t i = 0; i < results.size(); ++i) {
      sums[index_of(results[i])].add(cotangents[i]);
    }
    Arrays known = make_results(whole_of(results), y());
    for (std::size_t i = 0; i < outputs_; ++i) {
      known.push_back(or_zeros(sums[i].total(), y()[i]));
    }
    const Arrays by_rule = body.apply(dx(), chained(known, inputs));

    // The rule says nothing of what the function has captured, so the function itself does.
    std::vector<bool> captured = wanted;
    std::fill_n(captured.begin(), by_rule.size(), false);
    Arrays arguments = inputs;
    const Arrays variables = make_variables_among(arguments, captured);
    const Arrays values = body.apply(picked_by(results, y()), forward_arguments(arguments));
    Arrays gradients = scattered_over(detail::pull_back(values, cotangents, variables), captured);
    for (std::size_t i = 0; i < by_rule.size(); ++i) {
      if (wanted[i]) gradients[i] = by_rule[i];
    }
    return gradients;
  }

  Arrays batched_all(const Arrays& results, const Batched& batch) const override {
    const std::size_t own = 2 * outputs_ + dx().size();
    const auto apply = [&](std::span<const Array> values, const Arrays& known) {
      Batched arguments{batch.size, known, std::vector(own, true)};
      for (std::size_t i = dx().size(); i < batch.arrays.size(); ++i) {
        arguments.arrays.push_back(batch.arrays[i]);
        arguments.varies.push_back(batch.varies[i]);
      }
      return batched_graph(values, body.parameters(), arguments).spread();
    };
    const auto function = [&](const Arrays& x) { return apply(y(), forward_arguments(x)); };
    const auto rule = [&](const Arrays& x, const Arrays& values, const Arrays& cotangents) {
      return apply(dx(), chained(chained(values, cotangents), x));
    };
    Arrays x = batch.spread();
    x.resize(dx().size());
    return picked_by(results, with_rule(function, rule, x));
  }

 private:
  std::span<const Array> y() const { return std::span(body.results()).first(outputs_); }
  std::span<const Array> dx() const { return std::span(body.results()).subspan(outputs_); }

  Arrays forward_arguments(const Arrays& inputs) const {
    return chained(std::span(body.parameters()).first(2 * outputs_), inputs);
  }

  std::size_t outputs_;
};

}  // namespace

Leaves with_rule(const LeafFunction& function, const LeafRule& rule, const Leaves& x) {
  const auto may_vary = [](const Array& array) { return (array.node().marks & kVariable) != 0; };
  if (std::ranges::none_of(x, may_vary)) return function(x);
  const Tracing tracing;
  const Arrays arguments = as_variables(x);
  const Arrays values = function(arguments);
  const Arrays y = placeholders_like(values);
  const Arrays dy = placeholders_like(values);
  const Arrays dx = rule(arguments, y, dy);
  expect_alike("a custom rule", "its gradient", "the argument", dx, x);
  auto [body, captured] = close_over(chained(chained(y, dy), arguments), chained(values, dx));
  const auto custom = std::make_shared<Custom>(std::move(body), values.size());
  return make_results(make_compound(custom, chained(x, captured)), values);
}

}  // namespace graft::detail
