// The BLAS family on cuBLAS. What these decline goes to generated kernels, as all of Nrm2 does:
// cuBLAS's manual does not say what it makes of infinities.
#pragma once

#include <functional>
#include <graft/capabilities/blas.hpp>
#include <graft/plugin/implements.hpp>

#include "context.hpp"

namespace graft::cuda {

/// Queues the calls that compute one problem, with a handle that is ready for them.
using Routine = std::function<void(cublasHandle_t handle, const graft_buffer* operands)>;

/// Each is empty if cuBLAS cannot take the problem, or would not give Graft's result.
Routine routine_for(const Problem<Gemm>& problem, const Context& context);
Routine routine_for(const Problem<Gemv>& problem, const Context& context);
Routine routine_for(const Problem<Axpy>& problem, const Context& context);
Routine routine_for(const Problem<Scal>& problem, const Context& context);
Routine routine_for(const Problem<Swap>& problem, const Context& context);
Routine routine_for(const Problem<Dot>& problem, const Context& context);
Routine routine_for(const Problem<Asum>& problem, const Context& context);

template <class C>
class OnCublas : public plugin::Implements<C> {
 public:
  static plugin::Support supports(const Problem<C>& problem, const Context& context) {
    if (routine_for(problem, context)) return OnCublas::accept();
    return OnCublas::decline("cuBLAS cannot take this dtype, these strides or this alpha");
  }

  OnCublas(const Problem<C>& problem, Context& context)
      : context_(context), cublas_(context.cublas()), routine_(routine_for(problem, context)) {}

  std::size_t workspace_bytes() const { return 0; }

  void run(const plugin::Call& call) const {
    // A result that went to the host would make it wait.
    constexpr bool kGivesNumber = std::is_same_v<C, Dot> || std::is_same_v<C, Asum>;
    const Scope scope = context_.scope();
    routine_(cublas_.on(context_.stream().current(),
                        kGivesNumber ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST),
             call.buffers);
  }

 private:
  Context& context_;
  Cublas& cublas_;
  Routine routine_;
};

}  // namespace graft::cuda
