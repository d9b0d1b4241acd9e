#pragma once

#include <memory>

#include "image/geometry.hpp"
#include "image/method.hpp"
#include "product/epilogue.hpp"

namespace graft::native {

plugin::Support support_for(const ConvolutionGeometry& geometry, const Machine& machine);

/// Prepares the fastest method for a pass.
std::unique_ptr<ConvolutionMethod> choose_method(const ConvolutionGeometry& geometry,
                                                 const Machine& machine,
                                                 const OptionalEpilogue& epilogue);

template <class C>
class ConvolutionKernel : public plugin::Implements<C> {
 public:
  static plugin::Support supports(const Problem<C>& problem, const Machine& machine) {
    return support_for(ConvolutionGeometry::of(problem), machine);
  }

  ConvolutionKernel(const Problem<C>& problem, const Machine& machine,
                    const OptionalEpilogue& epilogue = {})
      : method_(choose_method(ConvolutionGeometry::of(problem), machine, epilogue)) {}

  std::size_t workspace_bytes() const { return method_->workspace_bytes(); }
  std::vector<plugin::Packing> packings() const { return method_->packings(); }
  void pack(std::size_t /*operand*/, graft_buffer source, graft_buffer packed) const {
    method_->pack(source, packed);
  }
  void run(const plugin::Call& call) const { method_->run(call); }

 private:
  std::unique_ptr<ConvolutionMethod> method_;
};

}  // namespace graft::native
