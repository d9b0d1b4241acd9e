// What every kernel here does: it cuts its problem into pieces, each of them one call of OpenBLAS.
#pragma once

#include <cmath>
#include <graft/plugin.hpp>
#include <graft/plugin/blas_layout.hpp>
#include <limits>

#include "library.hpp"

namespace graft::blas {

using Index = std::int64_t;

/// Pieces start at multiples of this, so that no two write to one cache line.
inline constexpr Index kUnit = 16;

/// How fast a routine that uses each element once gets through them, from a cache.
inline constexpr double kElementsPerCycle = 4;

/// `count` indices from `first` on.
struct Span {
  Index first;
  int count;

  /// One of `parts` nearly equal pieces of `total`. It may be empty.
  static Span part(Index total, Index index, Index parts) {
    if (parts == 1) return {0, static_cast<int>(total)};
    const Index units = (total + kUnit - 1) / kUnit;
    const auto start = [&](Index i) { return std::min(units * i / parts * kUnit, total); };
    return {start(index), static_cast<int>(start(index + 1) - start(index))};
  }
};

/// A vector, or a piece of one, as BLAS takes it.
template <class T>
struct Vector {
  Vector(T* origin, const plugin::BlasVector& whole, Span piece)
      : lowest(origin + piece.first * whole.increment +
               plugin::BlasVector{piece.count, whole.increment}.lowest()),
        increment(static_cast<int>(whole.increment)) {}

  T* lowest;
  int increment;
};

/// Runs pieces on the runtime's pool.
class Crew {
 public:
  /// Takes on as many threads as work of about this many cycles is worth.
  Crew(const plugin::Host& host, double cycles) : host_(host) {
    // Several times what a parallel loop costs.
    constexpr double kLeastCycles = 4000;
    const auto most = std::min<double>(host.thread_count(), library_->most_callers());
    size_ = static_cast<int>(std::clamp(cycles / kLeastCycles, 1.0, most));
  }

  Index size() const { return size_; }

  /// Calls `work(routines, piece)` for each piece below `count`.
  template <class T, class Work>
  void run(Index count, const Work& work) const {
    const Index tasks = std::min<Index>(size_, count);
    const Library::Turn turn(*library_, static_cast<int>(tasks));
    host_.parallel_for(tasks, [&](Index task, std::size_t /*slot*/) {
      for (Index piece = count * task / tasks; piece < count * (task + 1) / tasks; ++piece) {
        work(library_->routines<T>(), piece);
      }
    });
  }

  const Library& library() const { return *library_; }

 private:
  plugin::Host host_;
  Library* library_ = &Library::instance();
  int size_;
};

/// The base of each kernel, `Kernel`, which has `template <class T> void compute(const Call&)`.
template <class C, class Kernel>
class OnOpenBlas : public plugin::Implements<C> {
 public:
  void run(const plugin::Call& call) const {
    const auto& kernel = static_cast<const Kernel&>(*this);
    is_float32_ ? kernel.template compute<float>(call) : kernel.template compute<double>(call);
  }

 protected:
  /// What every routine needs, once the strides fit. `largest` is its largest integer.
  static plugin::Support support_for(const Problem<C>& problem, Index largest) {
    const DType dtype = problem.operands[0].dtype;
    if (is_half(dtype)) return {.reason = "OpenBLAS needs float32 or float64"};
    if (largest > std::numeric_limits<int>::max()) {
      return {.reason = "OpenBLAS's sizes and strides have 32 bits"};
    }
    if constexpr (requires { problem.params.alpha; }) {
      const double alpha = problem.params.alpha;
      const double rounded = dtype == DType::f32 ? static_cast<float>(alpha) : alpha;
      if (rounded == 0 || std::isnan(rounded))
        return {.reason = "with an alpha of 0 or NaN, OpenBLAS drops NaN"};
    }
    return {.accepted = true};
  }

 private:
  friend Kernel;
  explicit OnOpenBlas(const Problem<C>& problem)
      : is_float32_(problem.operands[0].dtype == DType::f32) {}

  bool is_float32_;
};

}  // namespace graft::blas
