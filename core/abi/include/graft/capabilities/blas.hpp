// The BLAS family but Gemm. Level 1 takes operands of any one shape, as vectors of their elements.
// An `update` gives the operands' new elements from their old ones, and a `term` is what is summed.
#pragma once

#include <graft/abi/params/blas.h>

#include <graft/capabilities/gemm.hpp>
#include <graft/capabilities/map_builder.hpp>

namespace graft {

/// y[m] = alpha * a[m, n] x[n] + beta * y. Pass a transposed view for a transposed matrix.
struct Gemv : Capability<graft_gemm_params> {
  static constexpr std::string_view id = "graft.gemv/1";
  static constexpr std::array roles{reads("a"), reads("x"), updates("y")};

  struct Operands {
    Operand a, x, y;
  };

  static std::vector<Role> roles_for(const Params& params) {
    return {roles[0], roles[1], params.beta == 0 ? overwrites("y") : roles[2]};
  }

  static void check(const Params& /*params*/, const Operands& o) {
    expect_one_float_dtype({o.a.dtype, o.x.dtype, o.y.dtype});
    expect(o.x.rank() == 1 && o.y.rank() == 1 && o.a.shape == Shape{o.y.shape[0], o.x.shape[0]},
           "a needs a row for each element of the vector y, and a column for each of the vector x");
  }

  static EmptyResult empty_result(const Params& params) { return Gemm::empty_result(params); }
  static Example<Params> example(DType /*dtype*/) { return {.shapes = {{4, 4}, {4}, {4}}}; }
};

/// The base of a capability on two vectors.
template <class Params = NoParams>
struct VectorPair : Capability<Params> {
  struct Operands {
    Operand x, y;
  };

  static void check(const Params& /*params*/, const Operands& o) {
    expect_one_float_dtype({o.x.dtype, o.y.dtype});
    expect(o.x.shape == o.y.shape, "x and y need one shape");
  }

  static Example<Params> example(DType /*dtype*/) { return {.shapes = {{4}, {4}}}; }
};

/// y = alpha * x + y
struct Axpy : VectorPair<graft_scale_params> {
  static constexpr std::string_view id = "graft.axpy/1";
  static constexpr std::array roles{reads("x"), updates("y")};

  static std::array<MapValue, 1> update(const Params& params, MapValue x, MapValue y) {
    return {x.like(params.alpha) * x + y};
  }
};

/// Exchanges the elements of x and y.
struct Swap : VectorPair<> {
  static constexpr std::string_view id = "graft.swap/1";
  static constexpr std::array roles{updates("x"), updates("y")};

  static std::array<MapValue, 2> update(const Params& /*params*/, MapValue x, MapValue y) {
    return {y, x};
  }
};

/// x = alpha * x
struct Scal : Capability<graft_scale_params> {
  static constexpr std::string_view id = "graft.scal/1";
  static constexpr std::array roles{updates("x")};

  struct Operands {
    Operand x;
  };

  static void check(const Params& /*params*/, const Operands& o) {
    expect_one_float_dtype({o.x.dtype});
  }
  static Example<Params> example(DType /*dtype*/) { return {.shapes = {{4}}}; }

  static std::array<MapValue, 1> update(const Params& params, MapValue x) {
    return {x.like(params.alpha) * x};
  }
};

/// The base of a capability that gives one number, of rank 0, from a vector.
struct VectorMeasure : Capability<> {
  static constexpr std::array roles{reads("x"), overwrites("result")};

  struct Operands {
    Operand x, result;
  };

  static void check(const Params& /*params*/, const Operands& o) {
    expect_one_float_dtype({o.x.dtype, o.result.dtype});
    expect(o.result.rank() == 0, "the result needs rank 0");
  }

  static Example<Params> example(DType /*dtype*/) { return {.shapes = {{4}, {}}}; }
};

/// sqrt(sum(x^2)), also where the squares would overflow or underflow.
struct Nrm2 : VectorMeasure {
  static constexpr std::string_view id = "graft.nrm2/1";

  /// `largest` is the largest of abs(x). In its units, no square that matters leaves the range.
  static MapValue term(MapValue x, MapValue largest) {
    const MapValue scaled = x / unit(largest);
    return scaled * scaled;
  }
  static MapValue finish(MapValue sum, MapValue largest) { return sqrt(sum) * unit(largest); }

 private:
  static MapValue unit(MapValue largest) {
    // Neither zero nor infinity is less than its double.
    return where(largest < largest + largest, largest, largest.like(1));
  }
};

/// sum(abs(x))
struct Asum : VectorMeasure {
  static constexpr std::string_view id = "graft.asum/1";
  static MapValue term(MapValue x) { return MapValue::apply(Opcode::abs, {x}); }
};

/// sum(x * y)
struct Dot : Capability<> {
  static constexpr std::string_view id = "graft.dot/1";
  static constexpr std::array roles{reads("x"), reads("y"), overwrites("result")};

  struct Operands {
    Operand x, y, result;
  };

  static void check(const Params& params, const Operands& o) {
    VectorPair<>::check(params, {o.x, o.y});
    VectorMeasure::check(params, {o.x, o.result});
  }

  static Example<Params> example(DType /*dtype*/) { return {.shapes = {{4}, {4}, {}}}; }
  static MapValue term(MapValue x, MapValue y) { return x * y; }
};

}  // namespace graft
