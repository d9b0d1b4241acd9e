#include "calls.hpp"

#include <future>
#include <graft/core/recording.hpp>
#include <latch>

namespace graft::check {
namespace {

Tensor stand_in_for(const Tensor& operand) {
  const View view{static_cast<const Layout&>(operand.layout())};
  return Tensor::zeros(view.dtype, {view.bounds().second}).view(view);
}

/// The elements at some positions.
template <class T>
std::vector<T> picked(const std::vector<T>& all, const std::vector<std::size_t>& positions) {
  std::vector<T> some;
  some.reserve(positions.size());
  for (const std::size_t position : positions) {
    some.push_back(all[position]);
  }
  return some;
}

}  // namespace

void run_calls(const Kernel& kernel, const Calls& calls, int threads) {
  std::latch start(threads);
  const auto work = [&](int thread) {
    start.arrive_and_wait();
    for (std::size_t i = thread; i < calls.size(); i += threads) {
      kernel.sync_and_run(calls[i]);
    }
  };
  std::vector<std::future<void>> others;
  for (int thread = 1; thread < threads; ++thread) {
    others.push_back(std::async(std::launch::async, work, thread));
  }
  work(0);
  for (std::future<void>& other : others) {
    other.get();
  }
}

void replay_calls(const Kernel& kernel, const Calls& calls) {
  std::vector<Tensor> stand_ins;
  std::vector<std::size_t> inputs;
  std::vector<std::size_t> outputs;
  for (std::size_t i = 0; i < calls[0].size(); ++i) {
    const Operand& operand = kernel.problem().operands()[i];
    stand_ins.push_back(operand.constant ? *calls[0][i] : stand_in_for(*calls[0][i]));
    if (!operand.constant && operand.access != Access::overwrite) inputs.push_back(i);
    if (operand.is_written()) outputs.push_back(i);
  }
  Recording recording({{kernel, stand_ins}}, picked(stand_ins, inputs), picked(stand_ins, outputs));
  for (const std::vector<const Tensor*>& call : calls) {
    recording.replay(picked(call, inputs), picked(call, outputs));
  }
}

}  // namespace graft::check
