#pragma once

#include <graft/capabilities/blas.hpp>
#include <graft/plugin/as_map.hpp>

namespace graft::plugin {

/// Offers Gemv by way of the backend's own Gemm, with each vector as a matrix of one column.
template <class GemmImplementation>
class AsGemm : public Implements<Gemv> {
 public:
  template <class B>
  static Support supports(const Problem& problem, const B& backend) {
    Support support = support_of<GemmImplementation>(as_gemm(problem), backend);
    if (support.preferred.size() > 1) support.preferred.resize(1);  // A vector has one order.
    return support;
  }

  template <class B>
  AsGemm(const Problem& problem, B& backend)
      : gemm_(prepared<GemmImplementation>(as_gemm(problem), backend)) {}

  std::size_t workspace_bytes() const { return detail::workspace_bytes_of(gemm_); }
  void run(const Call& call) const { gemm_.run(call); }

 private:
  static graft::Problem<Gemm> as_gemm(const Problem& problem) {
    std::vector<Operand> operands = problem.operands;
    for (Operand& operand : operands) {
      operand.constant = false;  // Each element is used once, which no packing repays.
      if (operand.rank() == 2) continue;
      operand.shape.push_back(1);
      operand.strides.push_back(1);
    }
    return {problem.params, operands};
  }

  GemmImplementation gemm_;
};

}  // namespace graft::plugin
