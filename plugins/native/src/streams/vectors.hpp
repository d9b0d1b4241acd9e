// Level 1 of BLAS on operands that lie alike with no gaps. Map and Reduce serve the others, but
// their interpreter costs more than a short vector's arithmetic.
#pragma once

#include <cfloat>
#include <cmath>
#include <graft/plugin.hpp>
#include <numeric>

#include "elementwise/map.hpp"
#include "elementwise/reduce.hpp"
#include "simd/stream_routines.hpp"

namespace graft::native {

template <class C>
using UpdateAsMap = plugin::AsMap<C, MapKernel>;
template <class C>
using MeasureAsReduce = plugin::AsReduce<C, ReduceKernel, MapKernel>;

/// Cuts vectors into blocks of a fixed length, which tasks share out.
template <class C>
class DenseVectors : public plugin::Implements<C> {
 public:
  static plugin::Support supports(const Problem<C>& problem) {
    const Axes order = problem.x.axis_order();
    const auto fits = [&](const Operand& o) { return o.rank() == 0 || o.is_dense(order); };
    if (std::ranges::all_of(problem.operands, fits)) return support_for(problem.x.dtype);
    return {.reason = "needs operands that lie alike, with no gaps"};
  }

  DenseVectors(const Problem<C>& problem, const Machine& machine)
      : host_(machine.host),
        bytes_(bytes_of(problem.x.dtype)),
        count_(problem.x.size()),
        block_(std::min(kBlockVectors * machine.floats(problem.x.dtype).lanes, kLongestBlock)),
        block_count_(divide_up(count_, block_)),
        task_count_(std::min(block_count_, machine.task_count(kCyclesPerByte * count_ * bytes_))) {}

  Index block_count() const { return block_count_; }
  bool is_parallel() const { return task_count_ > 1; }
  Index bytes() const { return bytes_; }

  /// Calls `visit(block, x, y, count)`, where y is operand `second`.
  template <class Visit>
  void for_each_block(const plugin::Call& call, std::size_t second, const Visit& visit) const {
    if (block_count_ == 1) return visit(0, call.data<void>(0), call.data<void>(second), count_);
    share_blocks(call, second, visit);
  }

 private:
  template <class Visit>
  [[gnu::noinline]] void share_blocks(const plugin::Call& call, std::size_t second,
                                      const Visit& visit) const {
    host_.parallel_for(task_count_, [&](Index task, std::size_t /*slot*/) {
      const Range blocks = Range{0, block_count_}.part(task, task_count_);
      for (Index block = blocks.first; block < blocks.last; ++block) {
        const Range part = Range{0, count_}.piece(block * block_, block_);
        visit(block, call.data<std::byte>(0) + part.first * bytes_,
              call.data<std::byte>(second) + part.first * bytes_, part.size());
      }
    });
  }

  // Short enough to sum in its own precision, and long enough to hide the sum of the lanes.
  static constexpr Index kBlockVectors = 2048;
  static constexpr Index kLongestBlock = 16384;       // Threads share whole blocks.
  static constexpr double kCyclesPerByte = 1.0 / 32;  // From the second cache.

  plugin::Host host_;
  Index bytes_, count_, block_, block_count_, task_count_;
};

/// Axpy, Scal or Swap.
template <class C>
class DenseUpdate : public DenseVectors<C> {
 public:
  DenseUpdate(const Problem<C>& problem, const Machine& machine)
      : DenseVectors<C>(problem, machine) {
    const FloatStreams& floats = machine.streams().floats(problem.x.dtype);
    if constexpr (std::is_same_v<C, Swap>) {
      routine_ = floats.swap;
    } else {
      routine_ = std::is_same_v<C, Axpy> ? floats.axpy : floats.scal;
      alpha_ = problem.params.alpha;
    }
  }

  void run(const plugin::Call& call) const {
    this->for_each_block(
        call, C::roles.size() - 1,
        [&](Index /*block*/, void* x, void* y, Index count) { routine_(x, y, count, alpha_); });
  }

 private:
  UpdateRoutine routine_;
  double alpha_ = 0;
};

/// Dot, Asum or Nrm2. Blocks are added in float64 and in order, whichever threads made them.
template <class C>
class DenseMeasure : public DenseVectors<C> {
 public:
  DenseMeasure(const Problem<C>& problem, const Machine& machine)
      : DenseVectors<C>(problem, machine) {
    const FloatStreams& floats = machine.streams().floats(problem.x.dtype);
    routine_ = std::is_same_v<C, Dot> ? floats.dot : floats.asum;
    const bool is_long = 2 * problem.x.size() * this->bytes() > machine.l1_bytes;
    if (std::is_same_v<C, Dot> && is_long) routine_ = floats.long_dot;
    if constexpr (kIsNorm) {
      routine_ = floats.squares;
      scaled_.emplace(problem, machine);
      // A square that underflows is off by less than the smallest normal number times epsilon.
      const double least = problem.x.template is<float>() ? FLT_MIN : DBL_MIN;
      least_sum_ = least * static_cast<double>(problem.x.size());
    }
  }

  std::size_t workspace_bytes() const {
    const std::size_t sums = this->is_parallel() ? this->block_count() * sizeof(double) : 0;
    return std::max(sums, scaled_ ? scaled_->workspace_bytes() : 0);
  }

  void run(const plugin::Call& call) const {
    double sum = 0;
    // One thread needs no workspace, which takes as long to borrow as 2,000 elements do to sum.
    double* const sums = this->is_parallel() ? plugin::address_of<double>(call.workspace) : nullptr;
    this->for_each_block(call, kResult - 1, [&](Index block, void* x, void* y, Index count) {
      const double part = routine_(x, y, count);
      if (sums == nullptr) {
        sum += part;
      } else {
        sums[block] = part;
      }
    });
    if (sums != nullptr) sum = std::accumulate(sums, sums + this->block_count(), 0.0);
    if constexpr (kIsNorm) {
      if (sum < least_sum_ || std::isinf(sum)) {
        scaled_->run(call);
        return;
      }
      sum = std::sqrt(sum);
    }
    if (this->bytes() == sizeof(float)) {
      *call.data<float>(kResult) = static_cast<float>(sum);
    } else {
      *call.data<double>(kResult) = sum;
    }
  }

 private:
  static constexpr std::size_t kResult = C::roles.size() - 1;
  static constexpr bool kIsNorm = std::is_same_v<C, Nrm2>;

  MeasureRoutine routine_;
  std::optional<MeasureAsReduce<Nrm2>> scaled_;  ///< For squares that overflow or underflow.
  double least_sum_ = 0;
};

}  // namespace graft::native
