#pragma once

#include <graft/capabilities/indexing.hpp>

#include "simd/stream_routines.hpp"
#include "streams/restaging.hpp"

namespace graft::native {

/// Threads share out rows or strips of columns. A row goes in chunks of a fixed length, each
/// scanned by itself and then joined to those before, so threads can also share one without
/// changing a bit.
class ScanKernel : public plugin::Implements<Scan> {
 public:
  static Support supports(const Problem& problem) {
    return accept().preferring(1, problem.x.axis_order());
  }
  ScanKernel(const Problem& problem, const Machine& machine);

  std::size_t workspace_bytes() const;
  void run(const Call& call) const;

 private:
  struct Row {
    const std::byte* x;
    std::byte* y;
  };

  ScanTotal scan_chunk(Row row, Index chunk, ScanTotal carry) const;
  ScanTotal scan_chunks(Row row, Range chunks, ScanTotal carry) const;
  void share_row(Row row, ScanTotal* totals) const;
  void scan_piece(Row first, Index piece) const;

  plugin::Host host_;
  ScanRoutines routines_;
  Index bytes_;
  Restaging restaging_;
  Lines lines_;
  Index chunk_count_, task_count_, strip_width_ = 1, strip_count_ = 1;
  bool shares_rows_;
};

}  // namespace graft::native
