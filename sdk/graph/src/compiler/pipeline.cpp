#include "compiler/pipeline.hpp"

#include "compiler/fuse.hpp"
#include "compiler/hoist.hpp"
#include "compiler/lay_out.hpp"
#include "compiler/memory.hpp"
#include "compiler/pin.hpp"
#include "compiler/simplify.hpp"
#include "control/compound.hpp"

namespace graft::detail {

Graph graph_of(const Runtime& runtime, std::span<const Array> parameters,
               std::span<const Array> results) {
  Graph graph = flatten(parameters, with_compounds_restricted(results));
  graph = simplify(graph, GradientStops::drop);
  graph = hoist_to_products(graph);
  return apply_pins(runtime, graph);
}

Plan plan_of(const Runtime& runtime, const Graph& placed, const Interface& interface) {
  Plan plan = lay_out(runtime, placed, fuse(runtime, placed), interface);
  reuse_in_place(plan);
  return plan;
}

}  // namespace graft::detail
