#include "operations/call.hpp"

#include <graft/graph/derivatives.hpp>

namespace graft::detail {

Array pull_back_lowered(const Array& result, const Array& cotangent, std::size_t input) {
  const auto& computation = *operation_of<Computation>(result);
  std::vector<Array> inputs = result.node().inputs;
  inputs[input] = as_variables({inputs[input]})[0];
  const Array lowered = computation.lower(inputs, result.shape());
  if (!lowered.has_value()) return computation.Operation::pull_back(result, cotangent, input);
  return pull_back({&lowered, 1}, {&cotangent, 1}, {&inputs[input], 1})[0];
}

Array apply_computation(std::shared_ptr<const Computation> computation, std::vector<Array> inputs,
                        const Shape& shape) {
  std::vector<Operand> operands;
  for (Array& input : inputs) {
    input = widened(input);
    operands.emplace_back(Layout::dense(input.dtype(), input.shape()));
  }
  const DType dtype = inputs[0].dtype();
  operands.emplace_back(Layout::dense(dtype, shape));
  computation->problem(std::move(operands));
  return make_array(std::move(computation), std::move(inputs), dtype, shape);
}

}  // namespace graft::detail
