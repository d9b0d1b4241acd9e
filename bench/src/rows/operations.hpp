#pragma once

#include <graft/graph/array.hpp>

#include "row.hpp"

namespace bench {

/// A single operation or a small block. bench/python has the same ones under the same names.
struct Operation {
  std::string name;
  graft::Array (*function)(const std::vector<graft::Array>& x);
  std::vector<graft::Shape> shapes;
  graft::DType dtype = graft::DType::f32;
  /// Whether the last input holds positions along the first one's first axis.
  bool indexed = false;

  std::string title() const;
  std::vector<graft::Tensor> inputs(const graft::Runtime& runtime) const;
};

/// At sizes drawn from the seed: about a million elements, times `scale`.
std::vector<Operation> drawn_operations(const Context& context, std::int64_t scale = 1);

}  // namespace bench
