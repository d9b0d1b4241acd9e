#pragma once

#include <cmath>

#include "pieces.hpp"

namespace graft::blas {

/// Level 1, in blocks of a fixed length. So a vector may be longer than OpenBLAS can count, and a
/// sum, whose blocks are added in a wider type, is accurate at any length and the same on any
/// number of threads.
template <class C>
class VectorKernel : public OnOpenBlas<C, VectorKernel<C>> {
 public:
  static plugin::Support supports(const Problem<C>& problem) {
    const auto vectors = vectors_of(problem);
    if (!vectors) return {.reason = plugin::kNoBlasVectors};
    Index reach = 0;
    for (const plugin::BlasVector& vector : *vectors) {
      reach = std::max(reach, std::min(vector.count, kBlock) * std::abs(vector.increment));
    }
    return VectorKernel::support_for(problem, reach);
  }

  VectorKernel(const Problem<C>& problem, const plugin::Backend& backend)
      : OnOpenBlas<C, VectorKernel>(problem),
        params_(problem.params),
        vectors_(*vectors_of(problem)),
        blocks_((problem.x.size() + kBlock - 1) / kBlock),
        crew_(backend.host, static_cast<double>(problem.x.size()) / kElementsPerCycle) {}

  std::size_t workspace_bytes() const {
    return kSums && blocks_ > 1 ? blocks_ * sizeof(double) : 0;
  }

  template <class T>
  void compute(const plugin::Call& call) const {
    double only = 0;
    double* const parts =
        workspace_bytes() > 0 ? plugin::address_of<double>(call.workspace) : &only;
    const auto do_block = [&](const Routines<T>& blas, Index block) {
      const Span span = Span::part(vectors_[0].count, block, blocks_);
      const Vector<T> x(call.data<T>(0), vectors_.front(), span);
      const Vector<T> y(call.data<T>(vectors_.size() - 1), vectors_.back(), span);
      if constexpr (kSums) {
        parts[block] = measure(blas, span.count, x, y);
      } else {
        update(blas, span.count, x, y);
      }
    };
    if (vectors_[0].count <= kUnshared) {
      do_block(crew_.library().template routines<T>(), 0);
    } else {
      crew_.run<T>(blocks_, do_block);
    }
    if constexpr (kSums)
      *call.data<T>(vectors_.size()) = static_cast<T>(total({parts, parts + blocks_}));
  }

 private:
  // A few microseconds' work: long enough to hide a call, and short enough to share out evenly.
  static constexpr Index kBlock = 1 << 15;
  // Up to this length OpenBLAS uses neither its threads nor its buffers, so a call needs no Turn.
  static constexpr Index kUnshared = 10'000;
  static constexpr bool kSums = C::roles.back().access == Access::overwrite;

  static auto vectors_of(const Problem<C>& problem) {
    return plugin::blas_vectors(
        std::span(problem.operands).first(C::roles.size() - (kSums ? 1 : 0)));
  }

  template <class T>
  void update(const Routines<T>& blas, int count, Vector<T> x, Vector<T> y) const {
    if constexpr (std::is_same_v<C, Axpy>) {
      blas.axpy(count, params_.alpha, x.lowest, x.increment, y.lowest, y.increment);
    } else if constexpr (std::is_same_v<C, Scal>) {
      blas.scal(count, params_.alpha, x.lowest, std::abs(x.increment));
    } else {
      blas.swap(count, x.lowest, x.increment, y.lowest, y.increment);
    }
  }

  template <class T>
  static T measure(const Routines<T>& blas, int count, Vector<T> x, Vector<T> y) {
    if (std::is_same_v<C, Dot>)
      return blas.dot(count, x.lowest, x.increment, y.lowest, y.increment);
    return (std::is_same_v<C, Nrm2> ? blas.nrm2 : blas.asum)(count, x.lowest,
                                                             std::abs(x.increment));
  }

  static double total(std::span<const double> parts) {
    if (parts.size() == 1) return parts[0];
    // The wider type holds the square of any double.
    long double sum = 0;
    for (const long double part : parts) {
      sum += std::is_same_v<C, Nrm2> ? part * part : part;
    }
    return static_cast<double>(std::is_same_v<C, Nrm2> ? std::sqrt(sum) : sum);
  }

  typename C::Params params_;
  std::vector<plugin::BlasVector> vectors_;
  Index blocks_;
  Crew crew_;
};

}  // namespace graft::blas
