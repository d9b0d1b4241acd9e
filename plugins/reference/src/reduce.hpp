#pragma once

#include <cmath>

#include "interpreter.hpp"

namespace graft::reference {

/// Reduces the elements that it is given one by one. A float stays float64 throughout.
class Accumulator {
 public:
  Accumulator(Reduction reduction, DType dtype) : reduction_(reduction), dtype_(dtype) {}

  void take(Number element) {
    if (count_ == 0 || replaces_best(element)) {
      value_ = element;
      best_position_ = count_;
    } else if (reduction_ == Reduction::sum) {
      value_ = apply(Opcode::add, dtype_, value_, element);
    } else if (reduction_ == Reduction::product) {
      value_ = apply(Opcode::multiply, dtype_, value_, element);
    }
    ++count_;
  }

  Number result() const {
    return gives_position(reduction_) ? Number{.integer = best_position_} : value_;
  }

 private:
  bool replaces_best(Number element) const {
    if (reduction_ == Reduction::sum || reduction_ == Reduction::product) return false;
    if (std::isnan(value_.real)) return false;
    if (std::isnan(element.real)) return true;
    const bool seeks_least = reduction_ == Reduction::min || reduction_ == Reduction::argmin;
    return seeks_least ? less(element, value_) : less(value_, element);
  }

  bool less(Number a, Number b) const { return apply(Opcode::less, dtype_, a, b).integer != 0; }

  Reduction reduction_;
  DType dtype_;
  Number value_;
  std::int64_t count_ = 0;
  std::int64_t best_position_ = 0;
};

class ReduceKernel : public plugin::Implements<Reduce> {
 public:
  static Support supports(const Problem& problem) {
    return Interpreter::supports(problem.params.prologue);
  }

  explicit ReduceKernel(const Problem& problem)
      : problem_(problem),
        interpreter_(problem.params.prologue, problem.operands),
        reduced_(problem.inputs[0].shape) {
    for (std::size_t axis = 0; axis < reduced_.size(); ++axis) {
      if (!Reduce::reduces(problem.params, axis)) reduced_[axis] = 1;
    }
  }

  void run(const Call& call) const {
    const MapProgram& prologue = problem_.params.prologue;
    const Operand& y = problem_.y;
    Interpreter::Values values;
    for_each_position(y.shape, [&](const Dims& kept) {
      Accumulator accumulator(Reduction{problem_.params.reduction}, output_dtype(prologue, 0));
      for_each_position(kept, reduced_, [&](const Dims& position) {
        interpreter_.evaluate(call, position, values);
        accumulator.take(values[prologue.outputs[0]]);
      });
      store(y.dtype, call.data<void>(problem_.inputs.size()), offset_of(kept, y.strides),
            accumulator.result());
    });
  }

 private:
  Problem problem_;
  Interpreter interpreter_;
  Shape reduced_;  ///< What one output covers: the input's shape, with 1 on each kept axis.
};

}  // namespace graft::reference
