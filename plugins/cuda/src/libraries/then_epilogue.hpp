#pragma once

#include "kernels/generated.hpp"

namespace graft::cuda {

/// A fused product as a library's plain one, and then a Map over its result, in place. One
/// generated kernel would do both, but far more slowly on all but small problems.
template <class C, class Product>
class ThenEpilogue : public plugin::Implements<C> {
 public:
  static plugin::Support supports(const Problem<C>& problem, const Context& context) {
    plugin::Support support = Product::supports(product_of(problem), context);
    return support.accepted ? Generated<Map>::supports(epilogue_of(problem), context) : support;
  }

  ThenEpilogue(const Problem<C>& problem, Context& context)
      : product_(product_of(problem), context),
        epilogue_(epilogue_of(problem), context),
        result_(problem.operands.size() - 1) {}

  std::size_t workspace_bytes() const { return product_.workspace_bytes(); }

  void run(const plugin::Call& call) const {
    const graft_buffer* given = call.buffers;
    const std::array factors{given[0], given[1], given[result_]};
    product_.run({factors.data(), call.workspace});
    std::array<graft_buffer, GRAFT_MAX_OPERANDS> streams{given[result_]};
    std::copy(given + 2, given + result_ + 1, streams.begin() + 1);
    epilogue_.run({streams.data(), {}});
  }

 private:
  static typename Product::Problem product_of(const Problem<C>& problem) {
    typename Product::Params params{};
    if constexpr (std::is_same_v<C, FusedConvolution>) params = problem.params.convolution;
    return {params, std::array{problem.operands[0], problem.operands[1], problem.operands.back()}};
  }

  static Problem<Map> epilogue_of(const Problem<C>& problem) {
    std::vector<Operand> operands = problem.inputs;
    operands[0].access = Access::read;
    operands.push_back(problem.operands.back());
    operands.back().aliases = 1;
    return {problem.params.epilogue, operands};
  }

  Product product_;
  Generated<Map> epilogue_;
  std::size_t result_;
};

}  // namespace graft::cuda
