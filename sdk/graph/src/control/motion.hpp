#pragma once

#include "control/loop.hpp"
#include "region.hpp"

namespace graft::detail {

/// Whether the value takes a kernel of its own, as a product does, which could as well compute it
/// for all of a loop's steps at once. That is several times faster than one step at a time.
bool gains_from_bulk(const Array& value);

/// Divides a loop's body in three. Work that needs no carry is done before the loop and work that
/// no carry needs after it, for all steps at once. Elementwise work alone usually stays, since it
/// fuses there.
class Motion {
 public:
  /// The draft has placeholders for parameters, and no invariants.
  explicit Motion(LoopDraft draft);

  /// What is left in the loop.
  const LoopDraft& remainder() const { return remainder_; }
  /// The draft's stacked outputs, given the remainder's.
  Arrays outputs_from(const Arrays& stacked) const;

 private:
  std::vector<bool> movable() const;
  bool moves_by_itself(const Array& value) const;
  /// Returns which members need no carry.
  std::vector<bool> hoist(const std::vector<bool>& movable);
  void sink(const std::vector<bool>& movable, const std::vector<bool>& free);
  std::vector<bool> marks_for(const Arrays& arrays) const;

  LoopDraft draft_;
  std::size_t parameters_;
  Region region_;
  LoopDraft remainder_;
};

}  // namespace graft::detail
