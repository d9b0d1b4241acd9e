#pragma once

#include <graft/graph/array.hpp>
#include <graft/io.hpp>

namespace graft::nn {

/// The one element of an evaluated array of any dtype.
inline double number_in(const Array& x) {
  if (x.dtype() == DType::f32) return x.item<float>();
  return io::convert(x.tensor(), DType::f64).reshape({}).read<double>()[0];
}

}  // namespace graft::nn
