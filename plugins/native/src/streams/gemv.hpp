#pragma once

#include <graft/capabilities/blas.hpp>

#include "loops/workspace.hpp"
#include "machine.hpp"
#include "simd/stream_routines.hpp"

namespace graft::native {

/// Gemv on consecutive vectors, and a matrix of consecutive rows or columns. Threads share out y.
class DenseGemv : public plugin::Implements<Gemv> {
 public:
  static Support supports(const Problem& problem) {
    // Gemm sums in blocks, which keeps a longer sum accurate and lets threads share it.
    constexpr Index kLongestSum = 1 << 14;
    // A shorter column is too few chains to hide a multiply-add's latency.
    constexpr Index kShortestColumn = 32;
    const Operand& a = problem.a;
    const bool streams = lies_by_rows(a) || (a.strides[0] == 1 && a.shape[0] >= kShortestColumn);
    if (!streams || a.shape[1] > kLongestSum || !problem.x.contiguous() ||
        !problem.y.contiguous()) {
      return decline("needs consecutive elements, and a matrix that is not mostly one long sum");
    }
    return support_for(a.dtype);
  }

  DenseGemv(const Problem& problem, const Machine& machine)
      : host_(machine.host), bytes_(bytes_of(problem.a.dtype)) {
    const Operand& a = problem.a;
    const FloatStreams& floats = machine.streams().floats(a.dtype);
    routine_ = lies_by_rows(a) ? floats.gemv_by_rows : floats.gemv_by_columns;
    row_stride_ = a.strides[0];
    whole_ = {a.shape[0], a.shape[1], a.strides[lies_by_rows(a) ? 0 : 1], problem.params.alpha,
              problem.params.beta};
    constexpr double kCyclesPerByte = 1.0 / 32;  // From the second cache.
    const Index tasks = machine.task_count(kCyclesPerByte * static_cast<double>(a.size() * bytes_));
    // More tasks than threads would only shorten the runs of each column.
    task_count_ = std::min<Index>(
        {tasks, static_cast<Index>(host_.thread_count()), divide_up(whole_.rows, kUnit)});
  }

  void run(const Call& call) const {
    host_.parallel_for(task_count_, [&](Index task, std::size_t /*slot*/) {
      const Range units = Range{0, divide_up(whole_.rows, kUnit)}.part(task, task_count_);
      const Range rows = Range{0, whole_.rows}.piece(units.first * kUnit, units.size() * kUnit);
      GemvStrip strip = whole_;
      strip.x = call.data<void>(1);
      for (Index first = rows.first; first < rows.last; first += kGemvRows) {
        strip.rows = rows.piece(first, kGemvRows).size();
        strip.a = call.data<std::byte>(0) + first * row_stride_ * bytes_;
        strip.y = call.data<std::byte>(2) + first * bytes_;
        routine_(strip);
      }
    });
  }

 private:
  static constexpr Index kUnit = 16;  // Whole vectors and cache lines of y.

  static bool lies_by_rows(const Layout& a) { return a.strides[1] == 1 && a.shape[1] > 1; }

  plugin::Host host_;
  void (*routine_)(const GemvStrip& strip);
  GemvStrip whole_;
  Index bytes_, row_stride_, task_count_;
};

}  // namespace graft::native
