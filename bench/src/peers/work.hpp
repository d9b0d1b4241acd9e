// Work that several C++ libraries are given, each on tensors of its own.
#pragma once

#include <graft/capabilities/convolution.hpp>

#include "row.hpp"

namespace bench {

enum class Function { sigmoid, tanh, relu };

/// output = f(input), or its gradient from input = f(x) and dy, `calls` times.
struct ActivationWork {
  Function function;
  bool gradient;
  std::int64_t calls;
  graft::Tensor input, dy, output;
};

enum class Routine { axpy, scal, swap, dot, nrm2, asum, gemv };

/// A BLAS routine on the vectors x and y. For gemv, y = matrix x.
struct VectorWork {
  /// Repeating axpy or scal with it leaves the numbers moderate.
  static constexpr float kAlpha = -1;

  Routine routine;
  graft::Tensor x, y, matrix, result;

  const graft::Tensor& output() const {
    if (routine == Routine::scal) return x;
    return routine >= Routine::dot && routine <= Routine::asum ? result : y;
  }
};

/// c = a b, with a batch if the rank is 3. A transposed factor is stored transposed.
struct GemmWork {
  graft::Tensor a_stored, b_stored, c;
  bool a_transposed, b_transposed;

  graft::Tensor a() const { return a_transposed ? a_stored.transpose({1, 0}) : a_stored; }
  graft::Tensor b() const { return b_transposed ? b_stored.transpose({1, 0}) : b_stored; }
  std::int64_t batch() const { return c.rank() == 3 ? c.shape()[0] : 1; }
  std::int64_t rows() const { return c.shape()[c.rank() - 2]; }
  std::int64_t columns() const { return c.shape().back(); }
  std::int64_t depth() const { return a().shape().back(); }
};

enum class Pass { forward, data_gradient, filter_gradient };

/// One pass of a 2-D convolution, on contiguous tensors. Each stands for its gradient too.
struct ConvolutionWork {
  Pass pass;
  graft::Convolution::Params params;
  graft::Tensor x, w, y;

  const graft::Tensor& result() const {
    if (pass == Pass::forward) return y;
    return pass == Pass::data_gradient ? x : w;
  }
};

}  // namespace bench
