#pragma once

#include <graft/capabilities/activation.hpp>

#include "loops/workspace.hpp"
#include "machine.hpp"

namespace graft::native {

/// An elementwise activation or gradient on operands that lie alike with no gaps: one call of one
/// loop. Map's interpreter would cost more than a short vector's arithmetic.
template <class C>
class DenseActivation : public plugin::Implements<C> {
 public:
  static plugin::Support supports(const Problem<C>& problem) {
    const Axes order = problem.operands.back().axis_order();
    const auto fits = [&](const Operand& o) { return is_computable(o.dtype) && o.is_dense(order); };
    if (std::ranges::all_of(problem.operands, fits)) return {.accepted = true};
    return {.reason = "needs float32 or float64 operands that lie alike, with no gaps"};
  }

  DenseActivation(const Problem<C>& problem, const Machine& machine)
      : host_(machine.host), count_(problem.operands[0].size()) {
    const FloatRoutines& floats = machine.floats(problem.operands[0].dtype);
    loop_ = loop_of(floats);
    bytes_ = floats.bytes;
    const double vector_cycles = kIsCostly ? 6 : 1.5;
    task_count_ =
        machine.task_count(vector_cycles * static_cast<double>(divide_up(count_, floats.lanes)));
  }

  void run(const plugin::Call& call) const {
    if (task_count_ > 1) return run_in_parallel(call);
    loop_(call.data<void>(kResult), call.data<void>(0), call.data<void>(1), nullptr, count_);
  }

 private:
  static constexpr std::size_t kResult = C::roles.size() - 1;
  static constexpr bool kIsCostly = std::is_same_v<C, Sigmoid> || std::is_same_v<C, Tanh>;

  static BlockLoop loop_of(const FloatRoutines& floats) {
    if (std::is_same_v<C, Sigmoid>) return floats.instruction(Opcode::sigmoid);
    if (std::is_same_v<C, Tanh>) return floats.instruction(Opcode::tanh);
    if (std::is_same_v<C, Relu>) return floats.relu;
    if (std::is_same_v<C, SigmoidGradient>) return floats.sigmoid_gradient;
    return std::is_same_v<C, TanhGradient> ? floats.tanh_gradient : floats.relu_gradient;
  }

  [[gnu::noinline]] void run_in_parallel(const plugin::Call& call) const {
    host_.parallel_for(task_count_, [&](Index task, std::size_t /*slot*/) {
      const Index bytes = count_ * bytes_;
      const Range lines = Range{0, divide_up(bytes, kCacheLine)}.part(task, task_count_);
      const Range part = Range{0, bytes}.piece(lines.first * kCacheLine, lines.size() * kCacheLine);
      const auto at = [&](std::size_t i) { return call.data<std::byte>(i) + part.first; };
      loop_(at(kResult), at(0), at(1), nullptr, part.size() / bytes_);
    });
  }

  plugin::Host host_;
  BlockLoop loop_;
  Index count_, bytes_, task_count_;
};

}  // namespace graft::native
