#pragma once

#include <unordered_set>

#include "operation.hpp"

namespace graft::detail {

struct Node {
  Node(std::shared_ptr<const Operation> applied, std::vector<Array> arguments, DType type,
       const Shape& extents);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  std::shared_ptr<const Operation> operation;
  std::vector<Array> inputs;
  DType dtype;
  Shape shape;
};

inline Array make_array(std::shared_ptr<const Operation> operation, std::vector<Array> inputs,
                        DType dtype, const Shape& shape) {
  return Array(std::make_shared<Node>(std::move(operation), std::move(inputs), dtype, shape));
}

inline const Array& input_of(const Array& result, std::size_t input) {
  return result.node().inputs[input];
}

/// The array's operation, if it is of this kind.
template <class Kind>
const Kind* operation_of(const Array& array) {
  return array.node().operation->as<Kind>();
}

/// `front`, then `back`.
inline Dims joined(Dims front, const Dims& back) {
  for (const std::int64_t value : back) {
    front.push_back(value);
  }
  return front;
}

/// Every array that the outputs depend on, each after its inputs, but nothing behind a `boundary`.
std::vector<Array> in_dependency_order(std::span<const Array> outputs,
                                       const std::unordered_set<const Node*>& boundary = {});

/// Runs `build`, and adds the operation's name and its operands to a ShapeError.
template <class Build>
auto checked(std::string_view name, const std::vector<Array>& operands, const Build& build) {
  try {
    return build();
  } catch (const ShapeError& error) {
    std::string text = std::string(name) + ": " + error.what() + "; got ";
    for (const Array& operand : operands) {
      text += (&operand == operands.data() ? "" : " and ") + to_string(operand);
    }
    throw ShapeError(text);
  }
}

}  // namespace graft::detail
