// Evaluation without `compile`. A graph's data become the arguments of a program, which is kept for
// the next graph of the same form.
#include <algorithm>
#include <graft/graph/compile.hpp>
#include <unordered_map>

#include "fingerprint.hpp"
#include "program_cache.hpp"

namespace graft::detail {
namespace {

/// A runtime's programs for uncompiled graphs.
struct Evaluations {
  // A larger program's work dwarfs its compilation, and it would hold on to its memory unasked.
  static constexpr std::size_t kLargestArena = std::size_t{1} << 20;
  static constexpr std::size_t kLongestKey = std::size_t{1} << 16;

  ProgramCache<Program> programs{64};
};

/// The program of the same graph with a parameter for each evaluated array.
Program program_of(const Runtime& runtime, std::span<const Array> order,
                   std::vector<Array> results) {
  std::unordered_map<const Node*, Array> copies(order.size());
  const auto copies_of = [&](std::vector<Array> arrays) {
    for (Array& array : arrays) {
      array = copies.at(&array.node());
    }
    return arrays;
  };
  std::vector<Program::Parameter> parameters;
  for (const Array& array : order) {
    const Node& node = array.node();
    if (array.is_evaluated()) {
      parameters.push_back({placeholder(node.dtype, node.shape), parameter_for(array.tensor())});
      copies[&node] = parameters.back().placeholder;
    } else {
      copies[&node] = make_array(node.operation, copies_of(node.inputs), node.dtype, node.shape);
    }
  }
  return {runtime, parameters, copies_of(std::move(results))};
}

}  // namespace

std::vector<Array> evaluate_all(const Runtime& runtime, std::vector<Array> arrays) {
  std::vector<Array> lazy;
  std::ranges::remove_copy_if(arrays, std::back_inserter(lazy), &Array::is_evaluated);
  if (lazy.empty()) return arrays;

  std::vector<Array> order = in_dependency_order(lazy);
  std::string key = fingerprint_of(order, lazy);
  ProgramCache<Program>& cache = runtime.attachment<Evaluations>().programs;
  std::shared_ptr<const Program> program = cache.find(key);
  if (!program) {
    program = std::make_shared<const Program>(program_of(runtime, order, lazy));
    if (program->arena_bytes() <= Evaluations::kLargestArena &&
        key.size() <= Evaluations::kLongestKey) {
      cache.insert(std::move(key), program);
    }
  }
  std::erase_if(order, [](const Array& array) { return !array.is_evaluated(); });
  std::vector<Array> results = run_on(*program, order);
  auto next = results.begin();
  for (Array& array : arrays) {
    if (!array.is_evaluated()) array = std::move(*next++);
  }
  return arrays;
}

}  // namespace graft::detail
