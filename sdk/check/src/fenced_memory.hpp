#pragma once

#include <graft/core/tensor.hpp>
#include <map>

namespace graft::check {

/// Host memory between two protected pages. Going far past an operand then crashes its own case,
/// where on the heap it would spoil a later one.
class FencedMemory {
 public:
  enum class Touching { start, end };

  /// A flat tensor with a copy of these bytes, hard against one of the two pages.
  Tensor copy(DType dtype, std::span<const std::byte> bytes, Touching side);

 private:
  std::shared_ptr<std::byte> unused_block(std::size_t size);

  /// By size. They are kept because mapping takes longer than most cases do.
  std::multimap<std::size_t, std::shared_ptr<std::byte>> blocks_;
};

}  // namespace graft::check
