#pragma once

#include <algorithm>
#include <graft/capabilities/fused.hpp>
#include <graft/plugin/as_map.hpp>

namespace graft::plugin {

/// Offers fused capability `C` by way of the backend's plain product, and then its Map over the
/// result, in place.
template <class C, class Product, class MapImplementation>
class ThenEpilogue : public Implements<C> {
 public:
  template <class B>
  static Support supports(const Problem<C>& problem, const B& backend) {
    Support support = support_of<Product>(product_of(problem), backend);
    if (!support.accepted) return support;
    // The Map's operands are others, so its preferences say nothing of these.
    const Support map = support_of<MapImplementation>(epilogue_of(problem), backend);
    return {map.accepted, map.reason};
  }

  template <class B>
  ThenEpilogue(const Problem<C>& problem, B& backend)
      : product_(prepared<Product>(product_of(problem), backend)),
        epilogue_(prepared<MapImplementation>(epilogue_of(problem), backend)),
        result_(problem.operands.size() - 1) {}

  std::size_t workspace_bytes() const {
    return std::max(detail::workspace_bytes_of(product_), detail::workspace_bytes_of(epilogue_));
  }

  void run(const Call& call) const {
    const graft_buffer* given = call.buffers;
    const std::array factors{given[0], given[1], given[result_]};
    product_.run(Call{factors.data(), call.workspace});
    std::array<graft_buffer, GRAFT_MAX_OPERANDS> streams{given[result_]};
    std::copy(given + 2, given + result_ + 1, streams.begin() + 1);
    epilogue_.run(Call{streams.data(), call.workspace});
  }

 private:
  static typename Product::Problem product_of(const Problem<C>& problem) {
    typename Product::Params params{};
    if constexpr (std::is_same_v<C, FusedConvolution>) params = problem.params.convolution;
    std::array operands{problem.operands[0], problem.operands[1], problem.operands.back()};
    operands[0].constant = operands[1].constant = false;  // Nothing would pack them.
    return {params, operands};
  }

  static Problem<Map> epilogue_of(const Problem<C>& problem) {
    std::vector<Operand> operands = problem.inputs;
    operands[0].access = Access::read;
    operands.push_back(problem.operands.back());
    operands.back().aliases = 1;
    return {problem.params.epilogue, operands};
  }

  Product product_;
  MapImplementation epilogue_;
  std::size_t result_;  ///< The number of the last operand.
};

}  // namespace graft::plugin
