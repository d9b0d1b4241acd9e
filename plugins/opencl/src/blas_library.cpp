#include "blas_library.hpp"

#include <clblast.h>

namespace graft::opencl {

BlasLibrary::~BlasLibrary() {
  if (!is_used_) return;
  const auto held = turn();
  clblast::ClearCache();
}

std::unique_lock<std::mutex> BlasLibrary::turn() {
  static std::mutex caches;
  is_used_ = true;
  return std::unique_lock(caches);
}

std::shared_ptr<void> BlasLibrary::scratch(std::size_t bytes) {
  const std::lock_guard lock(scratch_mutex_);
  std::shared_ptr<void> buffer = scratch_.lock();
  if (buffer && scratch_bytes_ >= bytes) return buffer;
  buffer = {pool_.allocate(bytes), [this](void* block) { pool_.release(block); }};
  scratch_ = buffer;
  scratch_bytes_ = bytes;
  return buffer;
}

}  // namespace graft::opencl
