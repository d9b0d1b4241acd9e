#pragma once

#include <graft/core/backend.hpp>

namespace graft {

namespace detail {
class Allocation;
}

/// One block of a backend's memory, in which a planner places tensors whose lives do not overlap.
class GRAFT_API Arena {
 public:
  Arena(const Backend& backend, std::size_t bytes);

  /// An unwritten tensor whose copy in this memory lies at `offset`, a multiple of
  /// Operand::kFullAlignment. Writing it spoils whatever else lies there, and nothing checks that.
  Tensor place(const Layout& layout, std::size_t offset) const;

 private:
  std::shared_ptr<detail::Allocation> block_;
};

}  // namespace graft
