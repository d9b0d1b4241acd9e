// Products with an epilogue: the plain kernels, which are handed the epilogue as a Map.
#pragma once

#include <graft/capabilities/fused.hpp>

#include "image/convolution.hpp"
#include "product/gemm.hpp"

namespace graft::native {

/// A fused problem's epilogue, as a Map that works in place on the result.
template <class C>
Problem<Map> epilogue_of(const Problem<C>& problem) {
  std::vector<Operand> operands = problem.inputs;
  operands.push_back(operands.front());
  operands.back().aliases = 1;
  return {problem.params.epilogue, operands};
}

/// `Plain` is the kernel for the product alone.
template <class C, class Plain>
class FusedKernel : public plugin::Implements<C> {
 public:
  static plugin::Support supports(const Problem<C>& problem, const Machine& machine) {
    plugin::Support support = support_for(problem.params.epilogue);
    if (!support.accepted) return support;
    if constexpr (std::is_same_v<C, FusedGemm>) {
      support = Plain::supports(product_of(problem));
    } else {
      support = Plain::supports(product_of(problem), machine);
    }
    // The result comes after the epilogue's inputs.
    if (support.preferred.size() > kC) {
      support.preferred.insert(support.preferred.begin() + kC, problem.inputs.size() - 1, Axes{});
    }
    return support;
  }

  FusedKernel(const Problem<C>& problem, const Machine& machine)
      : plain_(product_of(problem), machine, epilogue_of(problem)),
        result_(problem.operands.size() - 1) {}

  std::size_t workspace_bytes() const { return plain_.workspace_bytes(); }
  std::vector<plugin::Packing> packings() const { return plain_.packings(); }
  void pack(std::size_t operand, graft_buffer source, graft_buffer packed) const {
    plain_.pack(operand, source, packed);
  }

  void run(const plugin::Call& call) const {
    std::array<graft_buffer, kC + Schedule::kMaxOperands> buffers;
    std::copy_n(call.buffers, kC, buffers.begin());
    buffers[kC] = call.buffers[result_];
    std::copy(call.buffers + kC, call.buffers + result_ + 1, buffers.begin() + kC + 1);
    plain_.run({buffers.data(), call.workspace});
  }

 private:
  static typename Plain::Problem product_of(const Problem<C>& problem) {
    const std::array operands{problem.operands[kA], problem.operands[kB], problem.operands.back()};
    if constexpr (std::is_same_v<C, FusedGemm>) {
      return {{}, operands};
    } else {
      return {problem.params.convolution, operands};
    }
  }

  Plain plain_;
  std::size_t result_;
};

using FusedGemmKernel = FusedKernel<FusedGemm, GemmKernel>;
using FusedConvolutionKernel = FusedKernel<FusedConvolution, ConvolutionKernel<Convolution>>;

}  // namespace graft::native
