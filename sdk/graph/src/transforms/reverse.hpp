#pragma once

#include "region.hpp"
#include "transforms/sum.hpp"

namespace graft::detail {

/// One reverse sweep: the gradients of the sum of each output times its cotangent.
class Gradients {
 public:
  /// An empty cotangent stands for zero.
  Gradients(std::span<const Array> outputs, std::span<const Array> cotangents,
            std::span<const Array> variables);

  /// For a variable or any array between those and the outputs. Empty if it is zero.
  Array of(const Array& array) const;

 private:
  bool varies(const Array& array) const;
  void add(const Array& array, const Array& part);
  void pull_back_compound(const Array& whole);

  Region region_;
  std::vector<bool> varies_;
  std::vector<Sum> sums_;
};

/// Replaces the chosen arrays with variables, and returns those.
Arrays make_variables_among(Arrays& arrays, const std::vector<bool>& chosen);

/// Whether it is that of `stop_gradient`.
bool is_gradient_stop(const Operation& operation);

}  // namespace graft::detail
