#pragma once

#include <graft/capabilities/integer_gemm.hpp>

#include "simd/integer_routines.hpp"
#include "streams/restaging.hpp"

namespace graft::native {

/// b is packed into panels, once if it is constant. A task takes a run of panels for a block of
/// rows. Bytes are small enough for a sum to need no blocking.
class IntegerGemmKernel : public plugin::Implements<IntegerGemm> {
 public:
  IntegerGemmKernel(const Problem& problem, const Machine& machine);

  std::size_t workspace_bytes() const;
  std::vector<plugin::Packing> packings() const;
  void pack(std::size_t operand, graft_buffer source, graft_buffer packed) const;
  void run(const Call& call) const;

 private:
  Index panel_quads() const { return divide_up(depth_, kQuad) * routines_.panel_width; }
  Index packed_bytes() const { return panel_count_ * panel_quads() * kQuad; }
  Range columns_of(Index panel) const {
    return Range{0, columns_}.piece(panel * routines_.panel_width, routines_.panel_width);
  }
  void pack_panel(Index panel, const std::uint8_t* b, std::uint32_t* quads) const;
  void multiply(Range rows, Index panel, const Restaging::Addresses& at) const;

  const Machine& machine_;
  const IntegerRoutines& routines_;
  Restaging restaging_;
  Operand b_;
  Index rows_, depth_, columns_, panel_count_, block_count_, task_count_;
};

}  // namespace graft::native
