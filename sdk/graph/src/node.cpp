#include "node.hpp"

#include <algorithm>
#include <graft/graph/program.hpp>
#include <graft/graph/tree.hpp>

namespace graft {
namespace detail {
namespace {

thread_local int recordings = 0;

}  // namespace

Recording::Recording() { ++recordings; }
Recording::~Recording() { --recordings; }
bool Recording::is_active() { return recordings > 0; }

Array Operation::pull_back(const Array& /*result*/, const Array& /*cotangent*/,
                           std::size_t /*input*/) const {
  throw Error(name() + " has no derivative");
}

MapValue Computation::emit(MapBuilder& /*builder*/, std::span<const MapValue> /*inputs*/,
                           DType /*dtype*/) const {
  throw Error(name() + " cannot be part of a Map");
}

AnyProblem Computation::problem_before(const MapProgram& /*epilogue*/,
                                       std::span<const Operand> /*operands*/) const {
  throw Error(name() + " takes no epilogue");
}

Node::Node(std::shared_ptr<const Operation> applied, std::vector<Array> arguments, DType type,
           const Shape& extents)
    : operation(std::move(applied)), inputs(std::move(arguments)), dtype(type), shape(extents) {
  element_count(shape);
}

// Frees a long chain in a loop, where destructors calling each other would overflow the stack.
Node::~Node() {
  thread_local std::vector<Array>* pending = nullptr;
  if (pending) {
    std::ranges::move(inputs, std::back_inserter(*pending));
    return;
  }
  pending = &inputs;
  while (!inputs.empty()) {
    const Array last = std::move(inputs.back());
    inputs.pop_back();
  }
  pending = nullptr;
}

std::vector<Array> in_dependency_order(std::span<const Array> outputs,
                                       const std::unordered_set<const Node*>& boundary) {
  struct Visit {
    const Array* array;
    std::size_t next_input = 0;
  };
  std::vector<Array> order;
  std::unordered_set<const Node*> seen;
  std::vector<Visit> path;
  const auto reach = [&](const Array& array) {
    if (seen.insert(&array.node()).second) path.push_back({&array});
  };
  for (const Array& output : outputs) {
    reach(output);
    while (!path.empty()) {
      const Node& node = path.back().array->node();
      if (path.back().next_input < node.inputs.size() && !boundary.contains(&node)) {
        reach(node.inputs[path.back().next_input++]);
      } else {
        order.push_back(*path.back().array);
        path.pop_back();
      }
    }
  }
  return order;
}

}  // namespace detail

Array::Array(Tensor tensor) {
  if (!tensor.is_constant()) {
    if (!tensor.is_unique()) tensor = tensor.clone();
    tensor.freeze();
  }
  const auto constant = std::make_shared<detail::Constant>(std::move(tensor));
  *this = detail::make_array(constant, {}, constant->tensor.dtype(), constant->tensor.shape());
}

const detail::Node& Array::node() const {
  if (!node_) throw Error("an array is used that holds nothing");
  return *node_;
}

DType Array::dtype() const { return node().dtype; }
const Shape& Array::shape() const { return node().shape; }
bool Array::is_evaluated() const {
  return detail::operation_of<detail::Constant>(*this) != nullptr;
}

const Tensor& Array::tensor() const {
  if (const auto* constant = detail::operation_of<detail::Constant>(*this)) return constant->tensor;
  throw Error("an array of " + to_string(*this) +
              " is read before it is computed; call evaluate(runtime, array) first");
}

std::string to_string(const Array& array) {
  return to_string(Layout::dense(array.dtype(), array.shape()));
}

Array on(std::string_view backend, const Array& x) {
  return detail::make_array(std::make_shared<detail::Pin>(backend), {x}, x.dtype(), x.shape());
}

Array placeholder(DType dtype, const Shape& shape) {
  return detail::make_array(std::make_shared<detail::Placeholder>(), {}, dtype, shape);
}

}  // namespace graft
