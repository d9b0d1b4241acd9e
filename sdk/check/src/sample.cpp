#include "sample.hpp"

#include <graft/capabilities/map.hpp>

#include "values.hpp"

namespace graft::check {
namespace {

/// `shape`, with 1 on at least one axis.
Shape collapsed(Shape shape, Random& random) {
  if (shape.empty()) return shape;
  for (std::int64_t& extent : shape) {
    if (random.chance(0.25)) extent = 1;
  }
  shape[random.bits() % shape.size()] = 1;
  return shape;
}

Tensor absolute(const Tensor& tensor) {
  const Reals reals = reals_of(tensor);
  Tensor result = Tensor::like(tensor);
  visit_dtype(tensor.dtype(), [&]<class T>(std::type_identity<T>) {
    const WriteGuard<T> elements = result.overwrite<T>();
    for (std::size_t i = 0; i < reals.size(); ++i) {
      elements[i] = element_from<T>(std::abs(reals[i]));
    }
  });
  return result;
}

/// Runs the reference, and returns the operands as it leaves them.
std::vector<Tensor> solve(const Sample& sample, const Backend& reference,
                          std::span<const std::byte> params) {
  const Trials::Entry& trial = *sample.trial;
  std::vector<Tensor> operands(sample.stored.size());
  std::vector<const Tensor*> list;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Access access = sample.trial->roles[i].access;
    operands[i] = access == Access::overwrite ? Tensor::like(sample.stored[i]) : sample.input(i);
    if (access == Access::update) operands[i] = operands[i].clone();
    list.push_back(&operands[i]);
  }
  const AnyProblem problem =
      trial.formula && !reference.offers(trial.capability->id)
          ? AnyProblem::of_call(info_of<Map>, params_bytes<Map>(trial.formula(list[0]->dtype())),
                                list)
          : AnyProblem::of_call(*trial.capability, params, list);
  reference.prepare(problem).sync_and_run(list);
  return operands;
}

}  // namespace

Accuracy Accuracy::of_sum(std::int64_t terms) {
  return {.ulps = 1, .roundings = 4, .terms = terms, .magnitude = [](const Evidence& evidence) {
            return evidence.of_magnitudes(evidence.params);
          }};
}

Sample::Sample(const Trials::Entry& entry, Random random, bool broadcast)
    : trial(&entry), is_broadcast(broadcast) {
  const std::vector<Role>& roles = entry.roles;
  for (std::size_t i = 0; i < roles.size(); ++i) {
    const Data& data = entry.operands.at(i);
    Shape shape = data.stored.value_or(data.shape);
    if (broadcast && entry.only_reads(i)) shape = collapsed(shape, random);
    const Tensor& tensor = stored.emplace_back(data.dtype, shape);
    if (roles[i].access == Access::overwrite) continue;
    visit_dtype(data.dtype, [&]<class T>(std::type_identity<T>) {
      const WriteGuard<T> elements = tensor.overwrite<T>();
      fill(std::span(elements.data(), elements.size()), data.values, i, random);
    });
  }
}

Answer::Answer(const Sample& sample, const Backend& reference)
    : operands(solve(sample, reference, sample.trial->params)) {
  const Accuracy& accuracy = sample.trial->accuracy;
  if (!accuracy.magnitude) return;
  const auto of_magnitudes = [&](std::span<const std::byte> params) {
    Sample magnitudes = sample;
    for (std::size_t i = 0; i < sample.stored.size(); ++i) {
      if (sample.trial->roles[i].access == Access::overwrite) continue;
      magnitudes.stored[i] = absolute(sample.stored[i]);
    }
    return reals_of(solve(magnitudes, reference, params).back());
  };
  magnitude =
      accuracy.magnitude({.operand = [&](std::size_t i) { return reals_of(operands.at(i)); },
                          .of_magnitudes = of_magnitudes,
                          .params = sample.trial->params});
  if (std::ssize(magnitude) != operands.back().size()) {
    throw Error("the trial's accuracy needs one magnitude for each element of the result");
  }
}

}  // namespace graft::check
