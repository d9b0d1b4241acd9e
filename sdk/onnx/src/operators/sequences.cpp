// A sequence lives only while a model is traced, as a list of arrays.
#include "operators/table.hpp"

namespace graft::onnx::detail {
namespace {

/// Each sequence is a copy of its list, so a long one counts as several nodes.
Values holding(const Node& node, Sequence tensors) {
  node.tracer.spend(std::ssize(tensors) / 64);
  return {Value(std::move(tensors))};
}

std::size_t position(const Node& node, std::size_t input) {
  return resolve_axis(node.known_integer(input), node.sequence(0).size());
}

Values insert(const Node& node) {
  Sequence tensors = node.sequence(0);
  const bool at_end = !node.has(2) || node.known_integer(2) == std::ssize(tensors);
  tensors.insert(at_end ? tensors.end() : tensors.begin() + position(node, 2), node[1]);
  return holding(node, std::move(tensors));
}

Values erase(const Node& node) {
  Sequence tensors = node.sequence(0);
  tensors.erase(tensors.begin() +
                (node.has(1) ? position(node, 1) : resolve_axis(-1, tensors.size())));
  return holding(node, std::move(tensors));
}

Values pieces(const Node& node) {
  const Array& x = node[0];
  const std::int64_t axis = node.integer("axis", 0);
  const Integers sizes = node.has(1) ? node.known_integers(1) : Integers{1};
  const bool listed = node.has(1) && node[1].rank() > 0;
  Sequence tensors;
  std::int64_t start = 0;
  while (listed ? tensors.size() < sizes.size() : start < x.extent(axis)) {
    node.tracer.spend(1);
    const std::int64_t size = moderate(sizes[listed ? tensors.size() : 0]);
    expect(size > 0 || (listed && size == 0), "the parts' sizes must be positive");
    const Array piece = slice(x, axis, {start, start + size});
    tensors.push_back(node.has(1) || node.flag("keepdims", true) ? piece : squeeze(piece, axis));
    start += size;
  }
  expect(!listed || start == x.extent(axis), "the parts must add up to the axis");
  return holding(node, std::move(tensors));
}

Array join(const Node& node) {
  const Sequence& tensors = node.sequence(0);
  const std::int64_t axis = node.integer("axis");
  node.tracer.spend(std::ssize(tensors));
  return node.flag("new_axis") ? stack(tensors, axis) : concatenate(tensors, axis);
}

constexpr Operator kOperators[] = {
    {"ConcatFromSequence", 1, join, "axis new_axis"},
    {"SequenceAt", 2, [](const Node& node) { return node.sequence(0)[position(node, 1)]; }},
    {"SequenceConstruct", {1, kAny}, [](const Node& node) { return holding(node, node.arrays()); }},
    {"SequenceEmpty", 0, [](const Node& node) { return holding(node, {}); }, "dtype"},
    {"SequenceErase", {1, 2}, erase},
    {"SequenceInsert", {2, 3}, insert},
    {"SequenceLength", 1,
     [](const Node& node) { return full({}, node.sequence(0).size(), DType::i64); }},
    {"SplitToSequence", {1, 2}, pieces, "axis keepdims"},
};

}  // namespace

Family sequences() { return {"Sequences, inside a model", kOperators}; }

}  // namespace graft::onnx::detail
