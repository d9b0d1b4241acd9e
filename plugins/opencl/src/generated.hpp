// Kernels from the source generator.
#pragma once

#include <graft/kernel_source/generate.hpp>
#include <graft/plugin/implements.hpp>

#include "context.hpp"

namespace graft::opencl {

/// A plan with its programs built and its arguments on the device.
class CompiledPlan {
 public:
  CompiledPlan(const kernel_source::Plan& plan, Context& context);

  std::size_t workspace_bytes() const { return workspace_bytes_; }
  void run(const plugin::Call& call) const;

 private:
  struct Step {
    /// Setting arguments is not thread-safe. No other step has this object, and runs never overlap.
    OwnedKernel kernel;
    OwnedBuffer arguments;
    std::vector<kernel_source::Location> buffers;
    std::size_t items;
  };

  CommandQueue& queue_;
  std::size_t group_size_, workspace_bytes_;
  std::vector<Step> steps_;
};

}  // namespace graft::opencl
