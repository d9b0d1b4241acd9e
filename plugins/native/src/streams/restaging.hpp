#pragma once

#include <optional>

#include "elementwise/map.hpp"

namespace graft::native {

/// Gives a kernel its operands in the layouts that it wants, by way of copies of those that differ.
class Restaging {
 public:
  using Addresses = std::array<std::byte*, 3>;

  Restaging(const std::vector<Operand>& operands, const std::vector<Layout>& wanted,
            const Machine& machine);

  /// Every operand without gaps, with its axes in this order.
  Restaging(const std::vector<Operand>& operands, const Axes& order, const Machine& machine);

  /// With this much scratch for the kernel.
  std::size_t workspace_bytes(std::size_t scratch_bytes) const;

  /// Calls `kernel(addresses, scratch)`.
  template <class Kernel>
  void run(const plugin::Call& call, const Kernel& kernel) const {
    const Addresses addresses = copy_in(call);
    kernel(addresses, workspace_of(call) + layout_.size());
    copy_out(call);
  }

 private:
  struct Copy {
    std::size_t operand;
    Index offset;
    MapKernel kernel;
  };

  Addresses copy_in(const plugin::Call& call) const;
  void copy_out(const plugin::Call& call) const;

  std::vector<std::optional<Index>> offsets_;  ///< By operand: where its copy lies, if it has one.
  std::vector<Copy> inward_, outward_;
  WorkspaceLayout layout_;
  std::size_t copy_scratch_bytes_ = 0;
};

/// An array with no gaps, as the three axes [outer, length, inner] around one of its own.
struct Lines {
  Index outer = 1, length, inner = 1;

  Lines(const Shape& shape, const Axes& order, std::size_t axis) : length(shape[axis]) {
    Index* side = &outer;
    for (const std::size_t other : order) {
      if (other == axis) {
        side = &inner;
      } else {
        *side *= shape[other];
      }
    }
  }
};

}  // namespace graft::native
