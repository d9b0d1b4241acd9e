#include "command_queue.hpp"

#include <algorithm>
#include <utility>

namespace graft::opencl {
namespace {

// A blocking write waits for all queued work. Copying this much costs less, and holds a batch.
constexpr std::size_t kStagingBytes = std::size_t{1} << 20;

// With no work to wait for, a blocking write costs less than a copy of more than this.
constexpr std::size_t kCheapCopyBytes = std::size_t{64} << 10;

}  // namespace

CommandQueue::CommandQueue(cl_context context, cl_device_id device)
    : staging_(kStagingBytes),
      queue_(create("clCreateCommandQueue", clCreateCommandQueue, context, device, 0)) {}

void CommandQueue::upload(graft_buffer target, std::span<const std::byte> source) {
  const bool pays = source.size() <= kCheapCopyBytes || watched_ != retired_;
  const bool stages = pays && source.size() <= staging_.size() - staged_;
  const std::byte* from = source.data();
  if (stages) {
    from = staging_.data() + staged_;
    std::ranges::copy(source, staging_.data() + staged_);
    staged_ += source.size();
  }
  submit("clEnqueueWriteBuffer", [&](cl_command_queue queue, cl_event* event) {
    return clEnqueueWriteBuffer(queue, memory_of(target), stages ? CL_FALSE : CL_TRUE,
                                target.offset, source.size(), from, 0, nullptr, event);
  });
  if (stages) return;
  // A blocking write may return once the driver has its own copy, with earlier ones still unread.
  check(clFinish(get()), "clFinish");
  staged_ = 0;
}

void CommandQueue::download(std::span<std::byte> target, graft_buffer source) const {
  check(clEnqueueReadBuffer(get(), memory_of(source), CL_TRUE, source.offset, target.size(),
                            target.data(), 0, nullptr, nullptr),
        "clEnqueueReadBuffer");
}

void CommandQueue::wait() {
  const cl_int status = clFinish(get());
  while (retired_ < watched_) {
    retire_oldest();
  }
  staged_ = 0;
  const cl_int failure = std::exchange(first_failure_, CL_SUCCESS);
  check(status, "clFinish");
  check(failure, "a queued command");
}

void CommandQueue::watch(OwnedEvent event) {
  if (!event) return;
  if (watched_ - retired_ == kMostPending) retire_oldest();
  pending_[watched_++ % kMostPending] = std::move(event);
}

void CommandQueue::retire_oldest() {
  const OwnedEvent oldest = std::move(pending_[retired_++ % kMostPending]);
  cl_event event = oldest.get();
  const cl_int waited = clWaitForEvents(1, &event);
  cl_int outcome = waited;
  clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(outcome), &outcome, nullptr);
  if (first_failure_ == CL_SUCCESS) first_failure_ = outcome < 0 ? outcome : waited;
}

}  // namespace graft::opencl
