#pragma once

#include "control/compound.hpp"

namespace graft::detail {

/// The inputs are the body's arguments and then the predicate. The body's results are those for
/// true and then those for false.
class Branch final : public Compound {
 public:
  using Compound::Compound;

  std::string name() const override { return "cond"; }

  std::vector<bool> reads(const Arrays& results) const override;
  Arrays restricted(const Arrays& results, const Arrays& inputs) const override;
  Arrays pull_back_all(const Arrays& results, const Arrays& cotangents,
                       const std::vector<bool>& wanted) const override;
  Arrays batched_all(const Arrays& results, const Batched& batch) const override;

  std::span<const Array> side(bool truth) const {
    const std::size_t count = body.results().size() / 2;
    return std::span(body.results()).subspan(truth ? 0 : count, count);
  }
};

}  // namespace graft::detail
