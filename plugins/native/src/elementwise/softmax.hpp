// Softmax, log-softmax and their gradients.
#pragma once

#include <graft/capabilities/activation.hpp>
#include <optional>

#include "elementwise/map.hpp"
#include "elementwise/reduce.hpp"

namespace graft::native {

struct SoftmaxProblem {
  bool logarithm, gradient;
  std::size_t axis;
  std::vector<Operand> operands;
};

/// Works a row at a time, while the row is in the cache.
class SoftmaxByRows {
 public:
  /// Whether rows are consecutive, and short enough for one thread.
  static bool suits(const SoftmaxProblem& problem);
  SoftmaxByRows(const SoftmaxProblem& problem, const Machine& machine);
  void run(const plugin::Call& call) const;

 private:
  plugin::Host host_;
  RowRoutine routine_;
  std::size_t result_;
  Nest rows_;
  Index length_, bytes_, task_count_;
};

/// Works on any layout, as Reduce passes that gather statistics and a Map that applies them.
class SoftmaxByPasses {
 public:
  SoftmaxByPasses(const SoftmaxProblem& problem, const Machine& machine);
  std::size_t workspace_bytes() const;
  void run(const plugin::Call& call) const;

 private:
  void plan_forward(const SoftmaxProblem& problem, const Machine& machine);
  void plan_gradient(const SoftmaxProblem& problem, const Machine& machine);

  Layout statistic_;  ///< One number for each row.
  Layout spread_;     ///< The same, repeated along the row.
  Index statistic_bytes_;
  std::optional<ReduceKernel> most_, sum_;
  std::optional<MapKernel> logarithm_, apply_;
};

template <class C>
class SoftmaxKernel : public plugin::Implements<C> {
 public:
  static plugin::Support supports(const Problem<C>& problem) {
    return support_for(problem.operands[0].dtype);
  }

  SoftmaxKernel(const Problem<C>& problem, const Machine& machine) {
    const SoftmaxProblem plain{
        std::is_same_v<C, LogSoftmax> || std::is_same_v<C, LogSoftmaxGradient>,
        C::roles.size() == 3, resolve_axis(problem.params.axis, problem.operands[0].rank()),
        problem.operands};
    if (SoftmaxByRows::suits(plain)) {
      rows_.emplace(plain, machine);
    } else {
      passes_.emplace(plain, machine);
    }
  }

  std::size_t workspace_bytes() const { return rows_ ? 0 : passes_->workspace_bytes(); }
  void run(const plugin::Call& call) const { rows_ ? rows_->run(call) : passes_->run(call); }

 private:
  std::optional<SoftmaxByRows> rows_;
  std::optional<SoftmaxByPasses> passes_;
};

}  // namespace graft::native
