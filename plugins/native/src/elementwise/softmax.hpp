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

/// Works on panels of neighbouring columns, with one exponential for each element. If panels are
/// few, each is cut into blocks of rows, by the problem alone.
class SoftmaxByColumns {
 public:
  /// Whether it is no gradient, and at least a vector of columns lie side by side.
  static bool suits(const SoftmaxProblem& problem);
  SoftmaxByColumns(const SoftmaxProblem& problem, const Machine& machine);
  std::size_t workspace_bytes() const;
  void run(const plugin::Call& call) const;

 private:
  Index piece_count() const { return volume(planes_) * panel_count_ * columns_.block_count; }
  void run_pieces(const plugin::Call& call, std::initializer_list<ColumnsRoutine> routines) const;

  plugin::Host host_;
  ColumnsRoutines routines_;
  Nest planes_;
  Columns columns_;  ///< All of a plane's.
  Index bytes_, panel_count_, task_count_;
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
    } else if (SoftmaxByColumns::suits(plain)) {
      columns_.emplace(plain, machine);
    } else {
      passes_.emplace(plain, machine);
    }
  }

  std::size_t workspace_bytes() const {
    if (columns_) return columns_->workspace_bytes();
    return passes_ ? passes_->workspace_bytes() : 0;
  }

  void run(const plugin::Call& call) const {
    if (rows_) rows_->run(call);
    if (columns_) columns_->run(call);
    if (passes_) passes_->run(call);
  }

 private:
  std::optional<SoftmaxByRows> rows_;
  std::optional<SoftmaxByColumns> columns_;
  std::optional<SoftmaxByPasses> passes_;
};

}  // namespace graft::native
