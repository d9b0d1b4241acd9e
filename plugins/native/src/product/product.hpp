#pragma once

#include <atomic>
#include <optional>

#include "elementwise/map.hpp"
#include "product/ending.hpp"
#include "product/worker.hpp"

namespace graft::native {

/// A prepared contraction, on the pool. Its operands are a, b and c. With an epilogue, which needs
/// a beta of 0, they go on with the epilogue's own, of which c is the first.
class Product {
 public:
  Product(const Contraction& contraction, const Machine& machine,
          const OptionalEpilogue& epilogue = {});

  std::size_t workspace_bytes() const { return workspace_bytes_; }
  std::vector<plugin::Packing> packings() const;
  void pack(std::size_t operand, graft_buffer source, graft_buffer packed) const;
  void run(const plugin::Call& call) const { run(call, call.buffers + kC); }
  /// With the epilogue's operands apart from a, b and c.
  void run(const plugin::Call& call, const graft_buffer* epilogue_operands) const;

 private:
  Index packed_bytes() const;
  void pack_whole_b(std::byte* target, const std::byte* b) const;
  void plan_finish(const Contraction& contraction, const Machine& machine);
  void finish(std::byte* partial, std::byte* c, const graft_buffer* epilogue_operands,
              std::byte* workspace) const;

  plugin::Host host_;
  ProductPlan plan_;
  /// For staged results: one adds the splits into the last, and one makes c from that.
  std::optional<MapKernel> add_splits_, store_;
  /// An epilogue is one of these, and takes the place of `store_`.
  std::optional<EndingPlan> ending_;
  std::optional<Epilogue> epilogue_;
  Index split_bytes_ = 0, slot_bytes_;
  Index partial_offset_, packed_offset_, slots_offset_, workspace_bytes_;
  mutable std::atomic<bool> sweeps_back_ = false;  ///< It has no bearing on results.
};

}  // namespace graft::native
