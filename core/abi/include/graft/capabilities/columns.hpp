#pragma once

#include <graft/capabilities/pool.hpp>

namespace graft {

/// Copies each window of x [batch, channels, spatial...], padded with zeros, into a column of
/// columns [batch, channels * taps, positions]. Taps and positions are in row-major order.
struct Im2Col : Capability<graft_pool_params> {
  static constexpr std::string_view id = "graft.im2col/1";
  static constexpr std::array roles{reads("x"), overwrites("columns")};

  struct Operands {
    Operand x, columns;
  };

  static Shape output_shape(const Params& params, const Shape& x) {
    const Shape slid = MaxPool::output_shape(params, x);
    Shape rows(std::span(params.size, spatial_rank(x)));
    rows.push_back(x[1]);
    return {x[0], element_count(rows), element_count(slid.subrange(2, slid.size()))};
  }

  static void check(const Params& params, const Operands& o) {
    expect_one_float_dtype({o.x.dtype, o.columns.dtype});
    const Shape columns = output_shape(params, o.x.shape);
    if (o.columns.shape != columns) throw ShapeError("the columns must be " + to_string(columns));
  }

  static Example<Params> example(DType /*dtype*/) {
    return {{.size = {2, 2}}, {{1, 2, 4, 4}, {1, 8, 9}}};
  }
};

/// The transpose of Im2Col, and so its gradient: each element of x is the sum of its copies.
struct Col2Im : Capability<graft_pool_params> {
  static constexpr std::string_view id = "graft.col2im/1";
  static constexpr std::string_view family = "im2col";
  static constexpr std::array roles{reads("columns"), overwrites("x")};

  struct Operands {
    Operand columns, x;
  };

  static void check(const Params& params, const Operands& o) {
    Im2Col::check(params, {o.x, o.columns});
  }

  static Example<Params> example(DType dtype) {
    const auto forward = Im2Col::example(dtype);
    return {forward.params, {forward.shapes[1], forward.shapes[0]}};
  }
};

}  // namespace graft
