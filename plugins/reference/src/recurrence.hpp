#pragma once

#include <algorithm>

#include "interpreter.hpp"

namespace graft::reference {

class RecurrenceKernel : public plugin::Implements<Recurrence> {
 public:
  static Support supports(const Problem& problem) {
    return Interpreter::supports(problem.params.step);
  }

  explicit RecurrenceKernel(const Problem& problem)
      : problem_(problem), interpreter_(problem.params.step, problem.operands) {}

  void run(const Call& call) const {
    for_each_position(problem_.initial[0].shape,
                      [&](const Dims& position) { run_element(call, position); });
  }

 private:
  void run_element(const Call& call, const Dims& position) const {
    const MapProgram& step = problem_.params.step;
    const std::size_t carries = step.output_count;
    const std::size_t first_history = step.input_count + carries;
    const auto get = [&](std::size_t operand, const Dims& at) {
      const Operand& layout = problem_.operands[operand];
      return load(layout.dtype, call.data<const void>(operand), offset_of(at, layout.strides));
    };
    const auto put = [&](std::size_t operand, const Dims& at, Number value) {
      const Operand& layout = problem_.operands[operand];
      store(layout.dtype, call.data<void>(operand), offset_of(at, layout.strides), value);
    };

    std::array<Number, GRAFT_MAP_MAX_INPUTS> inputs;
    for (std::size_t i = 0; i < carries; ++i) {
      inputs[i] = get(i, position);
    }
    Dims now{0};
    std::ranges::copy(position, std::back_inserter(now));
    Interpreter::Values values;
    for (; now[0] < problem_.whole_shape()[0]; ++now[0]) {
      for (std::size_t i = carries; i < step.input_count; ++i) {
        inputs[i] = get(i, now);
      }
      interpreter_.evaluate([&](std::size_t input) { return inputs[input]; }, position, values);
      for (std::size_t i = 0; i < problem_.histories.size(); ++i) {
        put(first_history + i, now, values[problem_.params.kept[i]]);
      }
      for (std::size_t i = 0; i < carries; ++i) {
        inputs[i] = values[step.outputs[i]];
      }
    }
    for (std::size_t i = 0; i < carries; ++i) {
      put(step.input_count + i, position, inputs[i]);
    }
  }

  Problem problem_;
  Interpreter interpreter_;
};

}  // namespace graft::reference
