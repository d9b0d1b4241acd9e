#pragma once

#include "api.hpp"

namespace graft::cuda {

/// The device's in-order queue, and the recording of graphs for it. The host never overlaps the
/// calls that use it, but for `allocate` and `free`.
class Stream {
 public:
  Stream();
  ~Stream();

  /// The stream whose work is done.
  cudaStream_t working() const { return working_.get(); }
  /// The one that kernels go to.
  cudaStream_t current() const { return is_recording_ ? recording_.get() : working(); }

  void* allocate(std::size_t bytes) const;
  void free(void* block) const noexcept;
  void wait() const;

  void begin_recording();
  OwnedGraph end_recording();
  void play(cudaGraphExec_t graph) const;

 private:
  OwnedStream working_;
  /// Graphs are captured apart, or they would take in what other threads allocate meanwhile.
  OwnedStream recording_;
  bool is_recording_ = false;
};

}  // namespace graft::cuda
