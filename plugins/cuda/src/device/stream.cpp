#include "device/stream.hpp"

#include <fmt/core.h>

namespace graft::cuda {
namespace {

/// It does not take turns with the default stream, which is the application's.
cudaStream_t new_stream() {
  return create("cudaStreamCreateWithFlags", cudaStreamCreateWithFlags, cudaStreamNonBlocking);
}

}  // namespace

Stream::Stream() : working_(new_stream()), recording_(new_stream()) {}

// CUDA's pool gives freed memory back to the device only at a wait.
Stream::~Stream() {
  if (!is_exiting()) cudaStreamSynchronize(working());
}

void* Stream::allocate(std::size_t bytes) const {
  void* block = nullptr;
  const cudaError_t status = cudaMallocAsync(&block, bytes, working());
  if (status != cudaSuccess) check(status, fmt::format("cudaMallocAsync of {} bytes", bytes));
  return block;
}

void Stream::free(void* block) const noexcept {
  if (!is_exiting()) cudaFreeAsync(block, working());
}

void Stream::wait() const {
  if (!is_exiting()) check(cudaStreamSynchronize(working()), "cudaStreamSynchronize");
}

void Stream::begin_recording() {
  // The stricter modes forbid calls that libraries make as they load a kernel.
  check(cudaStreamBeginCapture(recording_.get(), cudaStreamCaptureModeRelaxed),
        "cudaStreamBeginCapture");
  is_recording_ = true;
}

OwnedGraph Stream::end_recording() {
  is_recording_ = false;
  cudaGraph_t captured = nullptr;
  check(cudaStreamEndCapture(recording_.get(), &captured), "cudaStreamEndCapture");
  const Owned<cudaGraph_t, cudaGraphDestroy> graph(captured);
  return OwnedGraph(create("cudaGraphInstantiate", cudaGraphInstantiate, graph.get(), 0));
}

void Stream::play(cudaGraphExec_t graph) const {
  check(cudaGraphLaunch(graph, working()), "cudaGraphLaunch");
}

}  // namespace graft::cuda
