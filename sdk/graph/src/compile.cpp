#include <graft/graph/compile.hpp>

#include "program_cache.hpp"

namespace graft::detail {

struct TraceCache::State {
  explicit State(Runtime shared) : runtime(std::move(shared)) {}

  const Runtime runtime;
  // Room for a few batch sizes and sequence lengths; each trace holds an arena.
  ProgramCache<Trace> traces{32};
};

TraceCache::TraceCache(Runtime runtime) : state_(std::make_shared<State>(std::move(runtime))) {}

std::shared_ptr<const Trace> TraceCache::find(Invocation& invocation, const Tracer& tracer) const {
  invocation.leaves = evaluate_all(state_->runtime, std::move(invocation.leaves));
  std::string key;
  append_bytes(key, invocation.type);
  append_bytes(key, invocation.donated);
  for (const std::int64_t fact : invocation.facts) {
    append_bytes(key, fact);
  }
  for (const Array& leaf : invocation.leaves) {
    append_parameter(key, leaf.tensor());
  }
  if (auto known = state_->traces.find(key)) return known;

  std::vector<Array> placeholders;
  std::vector<Program::Parameter> parameters;
  for (const Array& leaf : invocation.leaves) {
    placeholders.push_back(placeholder(leaf.dtype(), leaf.shape()));
    parameters.push_back({placeholders.back(), parameter_for(leaf.tensor()),
                          parameters.size() < invocation.donated});
  }
  auto [result, leaves] = tracer(std::move(placeholders));
  auto trace = std::make_shared<const Trace>(
      Trace{Program(state_->runtime, parameters, leaves), std::move(result)});
  state_->traces.insert(std::move(key), trace);
  return trace;
}

std::vector<Array> TraceCache::run(const Trace& trace, Invocation invocation) {
  if (invocation.donated == 0) return run_on(trace.program, invocation.leaves);
  std::vector<Tensor> arguments;
  arguments.reserve(invocation.leaves.size());
  for (Array& leaf : invocation.leaves) {
    arguments.push_back(std::exchange(leaf, {}).tensor());
  }
  return arrays_of(trace.program.consume(std::move(arguments)));
}

}  // namespace graft::detail
