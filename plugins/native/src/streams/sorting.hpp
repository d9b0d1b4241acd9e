#pragma once

#include <graft/capabilities/sorting.hpp>

#include "simd/stream_routines.hpp"
#include "streams/restaging.hpp"

namespace graft::native {

/// Threads share out rows. A row is sifted for elements that beat the last of those wanted so far,
/// which soon are few, and only the winners are sorted.
class ArgsortKernel : public plugin::Implements<Argsort> {
 public:
  ArgsortKernel(const Problem& problem, const Machine& machine);

  std::size_t workspace_bytes() const;
  void run(const Call& call) const;

 private:
  ArgsortKernel(const Problem& problem, const std::vector<Layout>& rows, const Machine& machine);
  void sort_row(const std::byte* x, std::int64_t* positions, Ranked* scratch) const;

  plugin::Host host_;
  Restaging restaging_;
  const StreamRoutines& streams_;
  SiftRoutine sift_;
  bool descending_;
  Index length_, wanted_, row_count_, row_bytes_, room_, slot_bytes_, task_count_;
};

}  // namespace graft::native
