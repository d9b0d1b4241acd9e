#pragma once

#include <algorithm>

#include "map.hpp"

namespace graft::reference {

/// Offers fused capability `C` as the plain one, followed by its epilogue in place.
template <class C, class Plain>
class ThenEpilogue : public plugin::Implements<C> {
 public:
  static plugin::Support supports(const Problem<C>& problem) {
    return Interpreter::supports(problem.params.epilogue);
  }

  explicit ThenEpilogue(const Problem<C>& problem)
      : plain_(plain_problem(problem)),
        epilogue_(epilogue_problem(problem)),
        result_(problem.operands.size() - 1) {}

  std::size_t workspace_bytes() const { return plain_.workspace_bytes(); }

  void run(const plugin::Call& call) const {
    const std::array product{call.buffers[0], call.buffers[1], call.buffers[result_]};
    plain_.run({product.data(), call.workspace});
    std::array<graft_buffer, GRAFT_MAP_MAX_INPUTS + 1> buffers{call.buffers[result_]};
    std::copy(call.buffers + 2, call.buffers + result_ + 1, buffers.begin() + 1);
    epilogue_.run({buffers.data(), {}});
  }

 private:
  static typename Plain::Problem plain_problem(const Problem<C>& problem) {
    typename Plain::Params params{};
    if constexpr (std::is_same_v<C, FusedConvolution>) params = problem.params.convolution;
    return {params, std::array{problem.operands[0], problem.operands[1], problem.operands.back()}};
  }

  static Problem<Map> epilogue_problem(const Problem<C>& problem) {
    std::vector<Operand> operands = problem.inputs;
    operands.push_back(problem.operands.back());
    return {problem.params.epilogue, operands};
  }

  Plain plain_;
  MapKernel epilogue_;
  std::size_t result_;  ///< The number of the last operand.
};

}  // namespace graft::reference
