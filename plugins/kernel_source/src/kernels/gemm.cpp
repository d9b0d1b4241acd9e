#include <graft/kernel_source/generate.hpp>

#include "kernels/product.hpp"
#include "language/arithmetic.hpp"

namespace graft::kernel_source {
namespace {

Contraction matrix_product(const View& a, const View& b, const View& c) {
  const std::size_t row = c.rank() - 2;
  const std::size_t column = c.rank() - 1;
  Contraction product{a, b, c};
  for (std::size_t i = 0; i < row; ++i) {
    product.matrices.axes.push_back(
        {c.shape[i], {{"left", a.strides[i]}, {"right", b.strides[i]}, {result_axis(i), 1}}});
  }
  product.rows.axes = {{c.shape[row], {{"left", a.strides[row]}, {result_axis(row), 1}}}};
  product.columns.axes = {
      {c.shape[column], {{"right", b.strides[column]}, {result_axis(column), 1}}}};
  product.terms.axes = {
      {a.shape[column], {{"left", a.strides[column]}, {"right", b.strides[row]}}}};
  return product;
}

/// alpha * sum + beta * c
Expression scaling(const Gemm::Params& params, const View& c) {
  if (params.alpha == 1 && params.beta == 0) return {identity_program(c.dtype), {c}};
  std::vector<View> inputs{c};
  inputs[0].dtype = arithmetic_dtype(c.dtype);
  MapBuilder builder;
  const MapValue sum = builder.input(inputs[0].dtype);
  MapValue scaled = sum * sum.like(params.alpha);
  if (params.beta != 0) {
    const MapValue old = widened_input(builder, c.dtype);
    scaled = scaled + old * old.like(params.beta);
    inputs.push_back(c);
  }
  builder.output(builder.cast(scaled, c.dtype));
  return {builder.program(), inputs};
}

Plan plan_of(const Target& target, const Contraction& product, const Expression& epilogue) {
  Planner planner{target};
  plan_product(planner, product, epilogue);
  return planner.plan;
}

}  // namespace

Plan generate(const Problem<Gemm>& problem, const Target& target) {
  const std::vector<View> views = views_of(problem.operands);
  return plan_of(target, matrix_product(views[0], views[1], views[2]),
                 scaling(problem.params, views[2]));
}

Plan generate(const Problem<FusedGemm>& problem, const Target& target) {
  const std::vector<View> views = views_of(problem.operands);
  return plan_of(target, matrix_product(views[0], views[1], views.back()),
                 epilogue_of(problem.params.epilogue, views));
}

}  // namespace graft::kernel_source
