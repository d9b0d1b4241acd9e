#include "generated.hpp"

namespace graft::opencl {
namespace {

template <class T>
void set_argument(const OwnedKernel& kernel, cl_uint number, T value) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as its handle, a pointer.
  check(clSetKernelArg(kernel.get(), number, sizeof(T), static_cast<const void*>(&value)),
        "clSetKernelArg");
}

}  // namespace

CompiledPlan::CompiledPlan(const kernel_source::Plan& plan, Context& context)
    : queue_(context.queue()),
      group_size_(context.target().group_size),
      workspace_bytes_(plan.workspace_bytes) {
  for (const kernel_source::Launch& launch : plan.launches) {
    const Step& step = steps_.emplace_back(Step{
        context.compiler().kernel(launch.source, launch.entry),
        context.constant_buffer(launch.arguments), launch.buffers, launch.groups * group_size_});
    set_argument(step.kernel, 0, step.arguments.get());
  }
}

void CompiledPlan::run(const plugin::Call& call) const {
  for (const Step& step : steps_) {
    cl_uint number = 1;
    for (const kernel_source::Location& location : step.buffers) {
      const graft_buffer buffer = location.in(call.buffers, call.workspace);
      set_argument(step.kernel, number++, memory_of(buffer));
      set_argument(step.kernel, number++, cl_ulong{buffer.offset});
    }
    queue_.submit("clEnqueueNDRangeKernel", [&](cl_command_queue queue, cl_event* event) {
      return clEnqueueNDRangeKernel(queue, step.kernel.get(), 1, nullptr, &step.items, &group_size_,
                                    0, nullptr, event);
    });
  }
}

}  // namespace graft::opencl
