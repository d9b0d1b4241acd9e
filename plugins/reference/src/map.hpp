#pragma once

#include "interpreter.hpp"

namespace graft::reference {

class MapKernel : public plugin::Implements<Map> {
 public:
  static Support supports(const Problem& problem) { return Interpreter::supports(problem.params); }

  explicit MapKernel(const Problem& problem)
      : problem_(problem), interpreter_(problem.params, problem.operands) {}

  void run(const Call& call) const {
    Interpreter::Values values;
    for_each_position(problem_.outputs[0].shape, [&](const Dims& position) {
      interpreter_.evaluate(call, position, values);
      for (std::size_t i = 0; i < problem_.outputs.size(); ++i) {
        const Operand& output = problem_.outputs[i];
        store(output.dtype, call.data<void>(problem_.inputs.size() + i),
              offset_of(position, output.strides), values[problem_.params.outputs[i]]);
      }
    });
  }

 private:
  Problem problem_;
  Interpreter interpreter_;
};

}  // namespace graft::reference
