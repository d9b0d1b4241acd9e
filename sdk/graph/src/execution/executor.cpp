#include "execution/executor.hpp"

#include <algorithm>

#include "compiler/describe.hpp"

namespace graft {
namespace {

detail::Routine routine_of(const detail::Plan& plan) {
  std::size_t first_number = 0;
  return {plan, first_number};
}

}  // namespace

Program::Executor::Executor(const detail::Plan& plan)
    : steps(detail::describe(plan)),
      routine(routine_of(plan)),
      donations(plan.donations),
      replay_(plan) {}

std::vector<Tensor> Program::Executor::run(TensorList arguments, const detail::Observer* observer) {
  if (!donations.empty()) {
    std::vector<Tensor> shared(arguments.size());
    std::ranges::transform(arguments, shared.begin(), [](const Tensor* tensor) { return *tensor; });
    return consume(std::move(shared), observer);
  }
  std::vector<Tensor> results(routine.result_layouts().size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i] = routine.make_result(i);
  }
  run(arguments, detail::addresses_of(results), observer);
  return results;
}

std::vector<Tensor> Program::Executor::consume(std::vector<Tensor> arguments,
                                               const detail::Observer* observer) {
  std::vector<Tensor> results(routine.result_layouts().size());
  for (const auto [argument, result] : donations) {
    Tensor& donor = arguments[argument];
    if (!donor.thaw()) donor = donor.clone();
    results[result] = donor;
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!results[i]) results[i] = routine.make_result(i);
  }
  run(detail::addresses_of(arguments), detail::addresses_of(results), observer);
  return results;
}

void Program::Executor::run(TensorList arguments, TensorList results,
                            const detail::Observer* observer) {
  std::unique_ptr<detail::Frame> frame = borrow_frame();
  if (observer == nullptr && replay_.run(routine, *frame, arguments, results)) {
    give_back(std::move(frame));
    return;
  }
  std::size_t position = 0;
  for (const TensorList tensors : {arguments, results}) {
    for (const Tensor* tensor : tensors) {
      routine.bind(*frame, position++, *tensor);
    }
  }
  routine.run(*frame, observer);
  give_back(std::move(frame));
}

std::unique_ptr<detail::Frame> Program::Executor::borrow_frame() {
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    std::unique_ptr<detail::Frame> frame = std::move(idle_.back());
    idle_.pop_back();
    return frame;
  }
  return std::make_unique<detail::Frame>(routine.make_frame());
}

void Program::Executor::give_back(std::unique_ptr<detail::Frame> frame) {
  routine.unbind(*frame);
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(frame));
}

}  // namespace graft
