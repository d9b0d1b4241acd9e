// Kernels from the source generator.
#pragma once

#include <graft/kernel_source/offers.hpp>

#include "context.hpp"

namespace graft::cuda {

/// A plan with its programs built.
class CompiledPlan {
 public:
  CompiledPlan(kernel_source::Plan plan, Context& context);

  std::size_t workspace_bytes() const { return workspace_bytes_; }
  void run(const plugin::Call& call) const;

 private:
  struct Step {
    cudaKernel_t kernel;
    unsigned groups;
    std::vector<std::byte> arguments;
    std::vector<kernel_source::Location> buffers;
  };

  Context& context_;
  std::size_t workspace_bytes_;
  std::vector<Step> steps_;
};

template <class C>
using Generated = kernel_source::Generated<C, CompiledPlan>;

}  // namespace graft::cuda
