#pragma once

#include <graft/capabilities/gemm.hpp>

#include "product/product.hpp"

namespace graft::native {

class GemmKernel : public plugin::Implements<Gemm>, public Product {
 public:
  static Support supports(const Problem& problem) { return support_for(problem.c.dtype); }
  GemmKernel(const Problem& problem, const Machine& machine, const OptionalEpilogue& epilogue = {})
      : Product(contraction_of(problem), machine, epilogue) {}

  void run(const Call& call) const { Product::run(call); }

 private:
  static Contraction contraction_of(const Problem& problem) {
    const Operand& a = problem.a;
    const Operand& b = problem.b;
    const Operand& c = problem.c;
    const std::size_t row = c.rank() - 2;
    const std::size_t column = row + 1;
    Nest axes;
    for (std::size_t axis = 0; axis < row; ++axis) {
      axes.push_back({c.shape[axis], {a.strides[axis], b.strides[axis], c.strides[axis]}});
    }
    axes.push_back({c.shape[row], {a.strides[row], 0, c.strides[row]}});
    axes.push_back({c.shape[column], {0, b.strides[column], c.strides[column]}});
    axes.push_back({a.shape[column], {a.strides[column], b.strides[row], 0}});
    return {c.dtype, axes, problem.params.alpha, problem.params.beta, {a.constant, b.constant}};
  }
};

}  // namespace graft::native
