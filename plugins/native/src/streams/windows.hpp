// Im2Col, average pooling and their transposes.
#pragma once

#include <graft/capabilities/columns.hpp>

#include "elementwise/reduce.hpp"
#include "streams/restaging.hpp"
#include "streams/taps.hpp"

namespace graft::native {

TapSweep::Geometry columns_geometry(const Im2Col::Params& params, const Layout& x);

template <class C>
class ColumnsKernel : public plugin::Implements<C> {
 public:
  static plugin::Support supports(const Problem<C>& problem) {
    return support_for(problem.x.dtype)
        .preferring(0, Axes::iota(problem.operands[0].rank()))
        .preferring(1, Axes::iota(problem.operands[1].rank()));
  }

  ColumnsKernel(const Problem<C>& problem, const Machine& machine)
      : restaging_(problem.operands,
                   {row_major(problem.operands[0]), row_major(problem.operands[1])}, machine),
        sweep_(
            std::is_same_v<C, Im2Col> ? TapSweep::Direction::unfold : TapSweep::Direction::spread,
            columns_geometry(problem.params, problem.x), machine) {}

  std::size_t workspace_bytes() const { return restaging_.workspace_bytes(0); }

  void run(const plugin::Call& call) const {
    restaging_.run(call, [&](const Restaging::Addresses& at, std::byte* /*scratch*/) {
      sweep_.run(at[1], at[0]);
    });
  }

 private:
  static Layout row_major(const Layout& layout) {
    return Layout::dense(layout.dtype, layout.shape);
  }

  Restaging restaging_;
  TapSweep sweep_;
};

/// Divides each window by the number of taps that count in it.
class Division {
 public:
  Division(const AveragePool::Params& params, const Shape& image, const Layout& from,
           const Layout& to, const Machine& machine);

  std::size_t workspace_bytes() const { return kernel_.workspace_bytes(); }
  void run(void* workspace, const void* from, void* to) const {
    run_on(kernel_, workspace, from, divisors_.data(), to);
  }

 private:
  MapKernel plan(const AveragePool::Params& params, const Shape& image, const Layout& from,
                 const Layout& to, const Machine& machine);

  std::vector<std::byte> divisors_;
  MapKernel kernel_;
};

class MeanKernel : public plugin::Implements<AveragePool> {
 public:
  static Support supports(const Problem& problem);
  MeanKernel(const Problem& problem, const Machine& machine);

  std::size_t workspace_bytes() const {
    return restaging_.workspace_bytes(division_.workspace_bytes());
  }
  void run(const Call& call) const;

 private:
  MeanKernel(const Problem& problem, const TapSweep::Geometry& geometry, const Machine& machine);

  Restaging restaging_;
  TapSweep sweep_;
  Division division_;
};

class MeanGradientKernel : public plugin::Implements<AveragePoolGradient> {
 public:
  static Support supports(const Problem& problem);
  MeanGradientKernel(const Problem& problem, const Machine& machine);

  std::size_t workspace_bytes() const {
    return restaging_.workspace_bytes(shares_bytes_ + division_.workspace_bytes());
  }
  void run(const Call& call) const;

 private:
  MeanGradientKernel(const Problem& problem, const TapSweep::Geometry& geometry,
                     const Machine& machine);

  Restaging restaging_;
  Division division_;
  TapSweep sweep_;
  Index shares_bytes_;
};

/// One window that is the whole image has one position and many taps, so it is a Reduce.
class GlobalMeanKernel : public plugin::Implements<AveragePool> {
 public:
  static Support supports(const Problem& problem);
  GlobalMeanKernel(const Problem& problem, const Machine& machine);

  std::size_t workspace_bytes() const {
    return std::max(sum_.workspace_bytes(), division_.workspace_bytes());
  }
  void run(const Call& call) const;

 private:
  ReduceKernel sum_;
  Division division_;
};

/// Its gradient is a broadcast.
class GlobalMeanGradientKernel : public plugin::Implements<AveragePoolGradient> {
 public:
  static Support supports(const Problem& problem);
  GlobalMeanGradientKernel(const Problem& problem, const Machine& machine);

  std::size_t workspace_bytes() const { return division_.workspace_bytes(); }
  void run(const Call& call) const {
    division_.run(workspace_of(call), call.data<void>(0), call.data<void>(1));
  }

 private:
  Division division_;
};

}  // namespace graft::native
