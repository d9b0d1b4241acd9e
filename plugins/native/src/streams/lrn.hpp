#pragma once

#include <graft/capabilities/lrn.hpp>

#include "simd/stream_routines.hpp"
#include "streams/restaging.hpp"

namespace graft::native {

/// Lrn or its gradient, on tiles that hold every channel of a few positions.
class Normalisation {
 public:
  /// Operands are x and y, or x, dy and dx.
  Normalisation(const Lrn::Params& params, const std::vector<Operand>& operands,
                const Machine& machine);

  std::size_t workspace_bytes() const;
  void run(const plugin::Call& call) const;

 private:
  void run_tile(const Restaging::Addresses& at, Index index, std::byte* slot) const;

  plugin::Host host_;
  const FloatStreams* floats_;
  bool gradient_;
  Index bytes_;
  Restaging restaging_;
  Lines lines_;
  LrnTile tile_{};  ///< One of full size.
  /// In bytes: a padded plane of scratch, and where in it the first row starts.
  Index plane_bytes_, margin_bytes_;
  Index tile_count_, task_count_;
};

template <class C>
class LrnKernel : public plugin::Implements<C>, public Normalisation {
 public:
  static plugin::Support supports(const Problem<C>& problem) {
    return support_for(problem.x.dtype).preferring(C::roles.size() - 1, problem.x.axis_order());
  }
  LrnKernel(const Problem<C>& problem, const Machine& machine)
      : Normalisation(problem.params, problem.operands, machine) {}

  void run(const plugin::Call& call) const { Normalisation::run(call); }
};

}  // namespace graft::native
