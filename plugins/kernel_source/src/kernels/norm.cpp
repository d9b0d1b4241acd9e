// Nrm2 in one pass, for the dtypes whose squares float64 holds without scaling.
#include <graft/kernel_source/generate.hpp>

#include "kernels/fold.hpp"
#include "kernels/map.hpp"

namespace graft::kernel_source {

std::string objection(const Problem<Nrm2>& problem, const Target& target) {
  if (problem.x.dtype != DType::f64 && target.has_float64) return {};
  return "no wider float can hold the squares";
}

Plan generate(const Problem<Nrm2>& problem, const Target& target) {
  const std::vector<View> views = views_of(problem.operands);
  Planner planner{target};
  const std::size_t rank = problem.x.rank();
  View sum = planner.scratch(DType::f64, Dims::filled(rank, 1), Dims::iota(rank));
  MapBuilder squares;
  const MapValue x = squares.cast(widened_input(squares, problem.x.dtype), DType::f64);
  squares.output(x * x);
  plan_reduce(planner, Reduction::sum, {squares.program(), {views[0]}}, sum);

  static_cast<Layout&>(sum) = Layout::dense(DType::f64, {});
  MapBuilder root;
  root.output(root.cast(sqrt(root.input(DType::f64)), problem.x.dtype));
  plan_map(planner, {root.program(), {sum}}, {views[1]});
  return planner.plan;
}

}  // namespace graft::kernel_source
