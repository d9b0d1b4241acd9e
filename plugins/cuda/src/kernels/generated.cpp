#include "kernels/generated.hpp"

#include <fmt/core.h>

#include <limits>

namespace graft::cuda {
namespace {

// A launch takes at most every operand, and a few parts of the workspace.
constexpr std::size_t kMostBuffers = std::size_t{2} * GRAFT_MAX_OPERANDS;
constexpr std::int64_t kMostGroups = std::numeric_limits<std::int32_t>::max();

}  // namespace

CompiledPlan::CompiledPlan(kernel_source::Plan plan, Context& context)
    : context_(context), workspace_bytes_(plan.workspace_bytes) {
  const Scope scope = context.scope();
  for (kernel_source::Launch& launch : plan.launches) {
    if (launch.groups > kMostGroups) {
      throw BackendError(fmt::format("it needs {} blocks, and a grid has at most {}; split it",
                                     launch.groups, kMostGroups));
    }
    steps_.push_back({context.compiler().kernel(launch.source, launch.entry),
                      static_cast<unsigned>(launch.groups), std::move(launch.arguments),
                      std::move(launch.buffers)});
  }
}

void CompiledPlan::run(const plugin::Call& call) const {
  const Scope scope = context_.scope();
  graft_buffer buffers[kMostBuffers];
  void* parameters[1 + 2 * kMostBuffers];
  for (const Step& step : steps_) {
    parameters[0] = const_cast<std::byte*>(step.arguments.data());
    for (std::size_t i = 0; i < step.buffers.size(); ++i) {
      buffers[i] = step.buffers[i].in(call.buffers, call.workspace);
      parameters[1 + 2 * i] = static_cast<void*>(&buffers[i].memory);
      parameters[2 + 2 * i] = &buffers[i].offset;
    }
    check(cudaLaunchKernel(step.kernel, dim3(step.groups), dim3(context_.target().group_size),
                           parameters, 0, context_.stream().current()),
          "cudaLaunchKernel");
  }
}

}  // namespace graft::cuda
