#pragma once

#include <graft/io.hpp>
#include <graft/onnx.hpp>

#include "support/catch.hpp"
#include "support/onnx_writer.hpp"

namespace graft::test {

using Floats = std::vector<float>;

inline onnx::Model parsed(const proto::Bytes& bytes) {
  return onnx::Model::from_bytes(std::as_bytes(std::span(bytes)));
}

inline Array floats_of(const Shape& shape, const Floats& values) {
  return Array::from<float>(shape, values);
}

/// The output "y".
inline Array output_of(const proto::Bytes& bytes, const onnx::NamedArrays& inputs = {}) {
  return onnx::Session(Runtime(), parsed(bytes)).run(inputs).at("y");
}

/// The capability of each step.
inline std::vector<std::string> steps_of(const proto::Bytes& bytes,
                                         const onnx::NamedArrays& inputs) {
  const Program program = onnx::Session(Runtime(), parsed(bytes)).prepare(inputs).program;
  std::vector<std::string> steps;
  for (const StepInfo& step : program.steps()) {
    steps.push_back(step.capability);
  }
  return steps;
}

inline auto close_to(const Floats& values) { return Catch::Matchers::Approx(values).margin(1e-5); }

}  // namespace graft::test
