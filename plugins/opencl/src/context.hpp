#pragma once

#include <graft/kernel_source/plan.hpp>

#include "blas_library.hpp"
#include "command_queue.hpp"
#include "compiler.hpp"

namespace graft::opencl {

/// The chosen device with its memory and its queue: all that kernels share.
class Context : public plugin::Backend, public plugin::Memory, public plugin::Queue {
 public:
  static constexpr std::array setting_keys{"device"};

  explicit Context(const plugin::Host& services);

  std::uint32_t alignment() const override { return device_.alignment; }
  std::uint64_t largest_allocation() const override { return device_.largest_allocation; }
  void* allocate(std::size_t bytes) override { return pool_.allocate(bytes); }
  void release(void* memory) noexcept override { pool_.release(memory); }
  void upload(graft_buffer target, const void* source, std::size_t bytes) override;
  void download(void* target, graft_buffer source, std::size_t bytes) override;
  void wait() override { queue_.wait(); }

  const kernel_source::Target& target() const { return target_; }
  CommandQueue& queue() { return queue_; }
  Compiler& compiler() { return compiler_; }
  BlasLibrary& blas() { return blas_; }

  /// A buffer that holds these bytes for good. It is made without the queue.
  OwnedBuffer constant_buffer(std::span<const std::byte> bytes) const;

 private:
  cl_mem commit_buffer(std::size_t bytes) const;

  Device device_;
  kernel_source::Target target_;
  OwnedContext context_;
  CommandQueue queue_;
  Compiler compiler_;
  kernel_source::MemoryPool pool_;
  BlasLibrary blas_;
};

}  // namespace graft::opencl
