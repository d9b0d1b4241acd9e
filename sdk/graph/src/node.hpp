#pragma once

#include <functional>

#include "node_map.hpp"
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
  unsigned marks;
  std::uint64_t serial;  ///< In the order of making, so inputs have lower ones.
  Shape shape;
  std::shared_ptr<const std::string> label;
};

/// No node has this serial number yet, and all that are made from now on have at least this.
std::uint64_t next_serial();

inline Array make_array(std::shared_ptr<const Operation> operation, std::vector<Array> inputs,
                        DType dtype, const Shape& shape) {
  return Array(std::make_shared<Node>(std::move(operation), std::move(inputs), dtype, shape));
}

/// The array's operation on these inputs, which are like its own.
Array with_inputs(const Array& array, Arrays inputs);

inline bool is_same(const Array& a, const Array& b) { return &a.node() == &b.node(); }

inline const Array& input_of(const Array& result, std::size_t input) {
  return result.node().inputs[input];
}

/// The array's operation, if it is of this kind.
template <class Kind>
const Kind* operation_of(const Array& array) {
  return array.node().operation->as<Kind>();
}

Arrays chained(std::span<const Array> front, std::span<const Array> back);

Array placeholder_like(const Array& model);
Arrays placeholders_like(std::span<const Array> models);

// For derivatives, where an empty Array stands for zero.
inline Array or_zeros(const Array& array, const Array& model) {
  return array.has_value() ? array : zeros_like(model);
}
std::vector<bool> which_have_values(std::span<const Array> arrays);
/// The arrays, in order, at the first places that are marked, with empty ones at all others.
Arrays scattered_over(std::span<const Array> arrays, const std::vector<bool>& marked);

using ArrayTest = std::function<bool(const Array&)>;

/// Every array that the outputs depend on, each after its inputs, except by way of those left out.
Arrays in_dependency_order(std::span<const Array> outputs, const ArrayTest& is_left_out = {});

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
