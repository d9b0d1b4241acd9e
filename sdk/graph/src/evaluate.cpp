// Evaluation without `compile`. A graph's data become the arguments of a program, which is kept for
// the next graph of the same form.
#include <algorithm>
#include <graft/graph/compile.hpp>

#include "fingerprint.hpp"
#include "operations/collectives.hpp"
#include "pieces.hpp"
#include "program_cache.hpp"

namespace graft::detail {
namespace {

/// A runtime's programs for uncompiled graphs.
struct Evaluations {
  // A larger program's work dwarfs its compilation, and it would hold on to its memory unasked.
  static constexpr std::size_t kLargestArena = std::size_t{1} << 20;
  // Room for a piece of a long graph, with its inputs.
  static constexpr std::size_t kMostNodes = 3000;

  ProgramCache<Program> programs{64};
};

/// The program of the same graph with a parameter for each evaluated array.
Program program_of(const Runtime& runtime, std::span<const Array> order,
                   std::vector<Array> results) {
  NodeMap<Array> copies;
  const auto copies_of = [&](std::vector<Array> arrays) {
    for (Array& array : arrays) {
      array = copies.at(array);
    }
    return arrays;
  };
  std::vector<Program::Parameter> parameters;
  for (const Array& array : order) {
    const Node& node = array.node();
    if (array.is_evaluated()) {
      parameters.push_back({placeholder(node.dtype, node.shape), parameter_for(array.tensor())});
      copies.insert(array, parameters.back().placeholder);
    } else {
      copies.insert(array, with_inputs(array, copies_of(node.inputs)));
    }
  }
  return {runtime, parameters, copies_of(std::move(results))};
}

Arrays evaluate_whole(const Runtime& runtime, const Arrays& order, const Arrays& lazy) {
  std::string key = fingerprint_of(order, lazy);
  ProgramCache<Program>& cache = runtime.attachment<Evaluations>().programs;
  std::shared_ptr<const Program> program = cache.find(key);
  if (!program) {
    program = std::make_shared<const Program>(program_of(runtime, order, lazy));
    if (program->arena_bytes() <= Evaluations::kLargestArena &&
        order.size() <= Evaluations::kMostNodes) {
      cache.insert(std::move(key), program);
    }
  }
  std::vector<const Tensor*> arguments;
  arguments.reserve(order.size());
  for (const Array& array : order) {
    if (array.is_evaluated()) arguments.push_back(&array.tensor());
  }
  return arrays_of(program->run(arguments));
}

Arrays evaluate_lazy(const Runtime& runtime, Arrays arrays, bool may_cut) {
  Arrays lazy;
  std::ranges::remove_copy_if(arrays, std::back_inserter(lazy), &Array::is_evaluated);
  if (lazy.empty()) return arrays;

  const Arrays order = in_running_order(lazy);
  const auto evaluate_piece = [&](const Arrays& piece) {
    return evaluate_lazy(runtime, piece, false);
  };
  Arrays results = may_cut && is_better_in_pieces(order)
                       ? evaluate_in_pieces(order, lazy, evaluate_piece)
                       : evaluate_whole(runtime, order, lazy);
  auto next = results.begin();
  for (Array& array : arrays) {
    if (!array.is_evaluated()) array = std::move(*next++);
  }
  return arrays;
}

}  // namespace

Arrays evaluate_all(const Runtime& runtime, Arrays arrays) {
  return evaluate_lazy(runtime, std::move(arrays), true);
}

}  // namespace graft::detail
