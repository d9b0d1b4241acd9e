#pragma once

#include <graft/kernel_source/plan.hpp>

#include "device/staging.hpp"
#include "device/stream.hpp"
#include "kernels/copier.hpp"
#include "libraries/cublas.hpp"
#include "libraries/cudnn.hpp"

namespace graft::cuda {

/// The chosen device with its memory, its stream and its libraries: all that kernels share.
class Context : public plugin::Backend,
                public plugin::Memory,
                public plugin::Queue,
                public plugin::Replay {
 public:
  static constexpr std::array setting_keys{"device", "tf32", "deterministic", "cudnn"};

  explicit Context(const plugin::Host& services);
  ~Context() override;

  std::uint32_t alignment() const override { return 256; }
  std::uint64_t largest_allocation() const override { return device_.memory_bytes; }
  void* allocate(std::size_t bytes) override { return pool_.allocate(bytes); }
  void release(void* memory) noexcept override { pool_.release(memory); }
  void upload(graft_buffer target, const void* source, std::size_t bytes) override;
  void download(void* target, graft_buffer source, std::size_t bytes) override;
  void wait() override;

  void begin_recording() override;
  void* end_recording() override;
  void play(void* recording) override;
  void discard(void* recording) noexcept override;
  void copy(std::span<const graft_copy> copies) override;

  /// Every call of CUDA needs one.
  Scope scope() const { return Scope(primary_); }

  const Settings& settings() const { return settings_; }
  const Device& device() const { return device_; }
  const kernel_source::Target& target() const { return target_; }
  const Stream& stream() const { return stream_; }
  Compiler& compiler() { return compiler_; }

  /// A library starts when a kernel first needs it, since each takes time and device memory.
  Cublas& cublas();
  Cudnn& cudnn();

 private:
  kernel_source::MemoryPool::Source memory_source() const;

  Settings settings_;
  Device device_;
  kernel_source::Target target_;
  PrimaryContext primary_;
  /// Holds a scope while the members below are made, and while they are destroyed.
  std::optional<Scope> transition_;
  Stream stream_;
  Staging staging_;
  kernel_source::MemoryPool pool_;
  Compiler compiler_;
  std::optional<Copier> copier_;
  std::mutex start_up_;
  std::optional<Cublas> cublas_;
  std::optional<Cudnn> cudnn_;
};

}  // namespace graft::cuda
