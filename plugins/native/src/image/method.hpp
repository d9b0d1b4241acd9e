#pragma once

#include <graft/plugin/implements.hpp>

namespace graft::native {

/// One way to compute a pass of a convolution, prepared. An epilogue's operands come after those of
/// the pass, as for a Product.
class ConvolutionMethod {
 public:
  virtual ~ConvolutionMethod() = default;

  virtual std::size_t workspace_bytes() const = 0;
  /// Only the weights are ever packed.
  virtual std::vector<plugin::Packing> packings() const = 0;
  virtual void pack(graft_buffer source, graft_buffer packed) const = 0;
  virtual void run(const plugin::Call& call) const = 0;
};

}  // namespace graft::native
