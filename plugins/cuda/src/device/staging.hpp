#pragma once

#include <array>
#include <span>

#include "api.hpp"

namespace graft::cuda {

/// Transfers by way of pinned memory, which the device reads and writes while the host goes on.
/// It has two halves, so that the host works on one while the device works on the other.
class Staging {
 public:
  explicit Staging(cudaStream_t stream);

  /// Waits only when both halves are full.
  void upload(std::byte* target, std::span<const std::byte> source);
  /// The stream must be idle.
  void download(std::span<std::byte> target, const std::byte* source);
  /// Says that the stream has become idle.
  void reset() { used_ = 0; }

 private:
  struct Half {
    Owned<void*, cudaFreeHost> memory;
    OwnedEvent finished;  ///< The device is done with it.

    std::byte* start() const { return static_cast<std::byte*>(memory.get()); }
  };

  void mark(const Half& half) const;
  static void await(const Half& half);

  cudaStream_t stream_;
  std::array<Half, 2> halves_;
  std::size_t current_ = 0;
  std::size_t used_ = 0;  ///< Of the current half.
};

}  // namespace graft::cuda
