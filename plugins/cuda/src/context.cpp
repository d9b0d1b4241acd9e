#include "context.hpp"

#include "kernels/dialect.hpp"

namespace graft::cuda {

Context::Context(const plugin::Host& services)
    : Backend(services),
      settings_(services),
      device_(list_and_choose(find_devices(), *this)),
      target_(cuda_target()),
      primary_(device_),
      transition_(std::in_place, primary_),
      staging_(stream_.working()),
      pool_(memory_source()),
      compiler_(device_.architecture, services) {
  if (settings_.cudnn) expect_whole_cudnn();
  transition_.reset();
}

Context::~Context() { transition_.emplace(primary_); }

/// CUDA's own pool costs a few microseconds a call, which a small training step would pay for each
/// of its tensors. So blocks are reused here, and CUDA's pool only grows and shrinks this one.
kernel_source::MemoryPool::Source Context::memory_source() const {
  return {.allocate =
              [this](std::size_t bytes) {
                const Scope current = scope();
                return stream_.allocate(bytes);
              },
          .free =
              [this](void* block) {
                const Scope current = scope();
                stream_.free(block);
              },
          .capacity = device_.memory_bytes,
          .largest_block = device_.memory_bytes};
}

void Context::upload(graft_buffer target, const void* source, std::size_t bytes) {
  const Scope current = scope();
  staging_.upload(address_of(target), {static_cast<const std::byte*>(source), bytes});
}

void Context::download(void* target, graft_buffer source, std::size_t bytes) {
  const Scope current = scope();
  staging_.download({static_cast<std::byte*>(target), bytes}, address_of(source));
}

void Context::wait() {
  const Scope current = scope();
  stream_.wait();
  staging_.reset();
}

void Context::begin_recording() {
  const Scope current = scope();
  if (!copier_) copier_.emplace(compiler_);
  stream_.begin_recording();
}

void* Context::end_recording() {
  const Scope current = scope();
  return stream_.end_recording().release();
}

void Context::play(void* recording) {
  const Scope current = scope();
  stream_.play(static_cast<cudaGraphExec_t>(recording));
}

void Context::discard(void* recording) noexcept {
  const Scope current = scope();
  const OwnedGraph graph(static_cast<cudaGraphExec_t>(recording));
}

void Context::copy(std::span<const graft_copy> copies) {
  const Scope current = scope();
  copier_->copy(copies, stream_.working());
}

Cublas& Context::cublas() {
  const std::lock_guard lock(start_up_);
  const Scope current = scope();
  return cublas_ ? *cublas_ : cublas_.emplace(device_, pool_);
}

Cudnn& Context::cudnn() {
  const std::lock_guard lock(start_up_);
  const Scope current = scope();
  return cudnn_ ? *cudnn_ : cudnn_.emplace(device_, settings_, host);
}

}  // namespace graft::cuda
