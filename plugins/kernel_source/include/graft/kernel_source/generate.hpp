// Turns a problem into a plan. Any strides will do, and a plan gives the same bits at each run.
#pragma once

#include <graft/capabilities.hpp>
#include <graft/kernel_source/plan.hpp>

namespace graft::kernel_source {

/// Why the target cannot run this program on these operands. Empty if it can.
std::string objection(std::span<const Operand> operands, const MapProgram& program,
                      const Target& target);

/// Likewise for a problem. `generate` takes only those to which there is none.
template <class C>
std::string objection(const Problem<C>& problem, const Target& target) {
  if constexpr (std::is_same_v<C, Map>) {
    return objection(problem.operands, problem.params, target);
  } else if constexpr (requires { problem.params.prologue; }) {
    return objection(problem.operands, problem.params.prologue, target);
  } else if constexpr (requires { problem.params.epilogue; }) {
    return objection(problem.operands, problem.params.epilogue, target);
  } else if constexpr (requires { problem.params.step; }) {
    return objection(problem.operands, problem.params.step, target);
  } else {
    return objection(problem.operands, {}, target);
  }
}
std::string objection(const Problem<Nrm2>& problem, const Target& target);

Plan generate(const Problem<Map>& problem, const Target& target);
Plan generate(const Problem<Reduce>& problem, const Target& target);
Plan generate(const Problem<Nrm2>& problem, const Target& target);
Plan generate(const Problem<Scan>& problem, const Target& target);
Plan generate(const Problem<Recurrence>& problem, const Target& target);
Plan generate(const Problem<Gather>& problem, const Target& target);
Plan generate(const Problem<Scatter>& problem, const Target& target);

Plan generate(const Problem<Softmax>& problem, const Target& target);
Plan generate(const Problem<SoftmaxGradient>& problem, const Target& target);
Plan generate(const Problem<LogSoftmax>& problem, const Target& target);
Plan generate(const Problem<LogSoftmaxGradient>& problem, const Target& target);

Plan generate(const Problem<Gemm>& problem, const Target& target);
Plan generate(const Problem<FusedGemm>& problem, const Target& target);

Plan generate(const Problem<Convolution>& problem, const Target& target);
Plan generate(const Problem<FusedConvolution>& problem, const Target& target);
Plan generate(const Problem<ConvolutionDataGradient>& problem, const Target& target);
Plan generate(const Problem<ConvolutionFilterGradient>& problem, const Target& target);
Plan generate(const Problem<Im2Col>& problem, const Target& target);
Plan generate(const Problem<Col2Im>& problem, const Target& target);
Plan generate(const Problem<MaxPool>& problem, const Target& target);
Plan generate(const Problem<MaxPoolGradient>& problem, const Target& target);
Plan generate(const Problem<AveragePool>& problem, const Target& target);
Plan generate(const Problem<AveragePoolGradient>& problem, const Target& target);
Plan generate(const Problem<Lrn>& problem, const Target& target);
Plan generate(const Problem<LrnGradient>& problem, const Target& target);

/// Sets one of a call's operands to zeros.
Plan generate_zeros(std::span<const Operand> operands, std::size_t operand, const Target& target);

}  // namespace graft::kernel_source
