// The BLAS family on CLBlast. What these decline goes to generated kernels, as Dot, Asum and Nrm2
// do: CLBlast's sums are slower and allocate at each call, and its squares overflow.
#pragma once

#include <functional>
#include <graft/plugin/blas_layout.hpp>

#include "generated.hpp"

namespace graft::opencl {

/// Queues the calls that compute one problem.
using Routine = std::function<void(const plugin::Call& call)>;

/// Why CLBlast cannot take these operands, whatever the routine. Empty if it can.
std::string blas_objection(std::span<const Operand> operands, const Context& context);

/// Whether the strides and sizes are ones that the routine takes and gets right.
bool fits_blas(const Problem<Gemm>& problem);
bool fits_blas(const Problem<Gemv>& problem);
bool fits_blas(std::span<const Operand> level_one);

template <class C>
bool fits_blas(const Problem<C>& problem) {
  return fits_blas(std::span(problem.operands));
}

/// Each makes CLBlast compile what it will need.
Routine routine_for(const Problem<Gemm>& problem, Context& context);
Routine routine_for(const Problem<Gemv>& problem, Context& context);
Routine routine_for(const Problem<Axpy>& problem, Context& context);
Routine routine_for(const Problem<Scal>& problem, Context& context);
Routine routine_for(const Problem<Swap>& problem, Context& context);

template <class C>
class OnBlas : public plugin::Implements<C> {
 public:
  static plugin::Support supports(const Problem<C>& problem, const Context& context) {
    std::string objection = blas_objection(problem.operands, context);
    if (objection.empty() && !fits_blas(problem)) objection = "CLBlast cannot take these strides";
    return {objection.empty(), std::move(objection)};
  }

  OnBlas(const Problem<C>& problem, Context& context) : routine_(routine_for(problem, context)) {}

  void run(const plugin::Call& call) const { routine_(call); }

 private:
  Routine routine_;
};

}  // namespace graft::opencl
