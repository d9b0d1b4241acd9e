#include <algorithm>
#include <graft/graph/compile.hpp>
#include <list>
#include <mutex>

namespace graft::detail {
namespace {

// Room for a few batch sizes and sequence lengths; each trace holds an arena.
constexpr std::size_t kCachedTraces = 32;

/// What a program may assume of an argument. Alignment has two classes, so that slices of one
/// tensor share a program or two, and the same argument may hold other values next time.
Operand parameter_for(const Tensor& tensor) {
  Operand operand = tensor.operand();
  operand.constant = false;
  if (operand.alignment < Operand::kFullAlignment) operand.alignment = size_of(operand.dtype);
  return operand;
}

}  // namespace

std::vector<Array> evaluate_all(const Runtime& runtime, std::vector<Array> arrays) {
  std::vector<Array> lazy;
  std::ranges::remove_copy_if(arrays, std::back_inserter(lazy), &Array::is_evaluated);
  if (lazy.empty()) return arrays;
  std::vector<Tensor> results = Program(runtime, {}, lazy).run({});
  auto next = results.begin();
  for (Array& array : arrays) {
    if (!array.is_evaluated()) array = Array((next++)->freeze());
  }
  return arrays;
}

struct TraceCache::State {
  struct Entry {
    std::type_index type;
    std::vector<std::int64_t> facts;
    std::shared_ptr<const Trace> trace;
  };

  explicit State(Runtime shared) : runtime(std::move(shared)) {}

  std::shared_ptr<const Trace> find(const Invocation& invocation) {
    const std::lock_guard lock(mutex);
    const auto found = std::ranges::find_if(entries, [&](const Entry& entry) {
      return entry.facts == invocation.facts && entry.type == invocation.type;
    });
    if (found == entries.end()) return nullptr;
    entries.splice(entries.begin(), entries, found);
    return found->trace;
  }

  const Runtime runtime;
  std::mutex mutex;
  std::list<Entry> entries;  ///< The latest used is first.
};

TraceCache::TraceCache(Runtime runtime) : state_(std::make_shared<State>(std::move(runtime))) {}

std::shared_ptr<const Trace> TraceCache::find(Invocation& invocation, const Tracer& tracer) const {
  invocation.leaves = evaluate_all(state_->runtime, std::move(invocation.leaves));
  std::vector<std::int64_t>& facts = invocation.facts;
  for (const Array& leaf : invocation.leaves) {
    const Operand operand = parameter_for(leaf.tensor());
    facts.insert(facts.end(), {static_cast<std::int64_t>(operand.dtype), operand.alignment,
                               static_cast<std::int64_t>(operand.rank())});
    facts.insert(facts.end(), operand.shape.begin(), operand.shape.end());
    facts.insert(facts.end(), operand.strides.begin(), operand.strides.end());
  }
  if (auto known = state_->find(invocation)) return known;

  // No lock is held meanwhile, so compiling for one shape blocks no other caller.
  std::vector<Array> placeholders;
  std::vector<Program::Parameter> parameters;
  for (const Array& leaf : invocation.leaves) {
    placeholders.push_back(placeholder(leaf.dtype(), leaf.shape()));
    parameters.push_back({placeholders.back(), parameter_for(leaf.tensor())});
  }
  auto [result, leaves] = tracer(std::move(placeholders));
  auto trace = std::make_shared<const Trace>(
      Trace{Program(state_->runtime, parameters, leaves), std::move(result)});

  const std::lock_guard lock(state_->mutex);
  state_->entries.push_front({invocation.type, facts, trace});
  if (state_->entries.size() > kCachedTraces) state_->entries.pop_back();
  return trace;
}

std::vector<Array> TraceCache::run(const Trace& trace, const Invocation& invocation) {
  std::vector<const Tensor*> arguments;
  arguments.reserve(invocation.leaves.size());
  for (const Array& leaf : invocation.leaves) {
    arguments.push_back(&leaf.tensor());
  }
  std::vector<Tensor> tensors = trace.program.run(arguments);
  std::vector<Array> results;
  results.reserve(tensors.size());
  for (Tensor& tensor : tensors) {
    tensor.freeze();
    results.emplace_back(std::move(tensor));
  }
  return results;
}

}  // namespace graft::detail
