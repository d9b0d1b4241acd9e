// Built for this very CPU, with each call inlined into its loop.
#include "peers/eigen.hpp"

#include <Eigen/Core>

namespace bench {

/// Eigen 3.4 does not vectorise `select`, so ReLU's gradient gets a functor that it does.
struct WherePositive {
  float operator()(float y, float dy) const { return y > 0 ? dy : 0; }

  template <class Packet>
  // NOLINTNEXTLINE(readability-identifier-naming): Eigen's name.
  Packet packetOp(const Packet& y, const Packet& dy) const {
    return Eigen::internal::pand(Eigen::internal::pcmp_lt(Eigen::internal::pzero(y), y), dy);
  }
};

}  // namespace bench

template <>
// NOLINTNEXTLINE(readability-identifier-naming): Eigen's name.
struct Eigen::internal::functor_traits<bench::WherePositive> {
  enum { Cost = 2, PacketAccess = 1 };
};

namespace bench {
namespace {

using Vector = Eigen::Map<Eigen::ArrayXf, Eigen::Aligned64>;
using Matrix = Eigen::Map<Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;

template <class Formula>
Runner activation(const ActivationWork& work, Formula formula) {
  const Eigen::Index size = work.input.size();
  const auto calls = [=, input = data_of(work.input), dy = data_of(work.dy),
                      output = data_of(work.output)] {
    for (std::int64_t call = 0; call < work.calls; ++call) {
      Vector result(output, size);
      formula(Vector(input, size), Vector(dy, size), result);
      asm volatile("" ::: "memory");
    }
  };
  return {timed(calls), values_of(work.output)};
}

}  // namespace

Runner eigen_activation(const ActivationWork& work) {
  using In = const Vector&;
  if (work.function == Function::sigmoid) {
    return work.gradient ? activation(work, [](In y, In dy, Vector& dx) { dx = dy * y * (1 - y); })
                         : activation(work, [](In x, In /*dy*/, Vector& y) { y = x.logistic(); });
  }
  if (work.function == Function::tanh) {
    return work.gradient ? activation(work, [](In y, In dy, Vector& dx) { dx = dy * (1 - y * y); })
                         : activation(work, [](In x, In /*dy*/, Vector& y) { y = x.tanh(); });
  }
  return work.gradient
             ? activation(work,
                          [](In y, In dy, Vector& dx) { dx = y.binaryExpr(dy, WherePositive{}); })
             : activation(work, [](In x, In /*dy*/, Vector& y) { y = x.max(0.0F); });
}

Runner eigen_gemm(const GemmWork& work) {
  const auto multiply = [work, m = work.rows(), n = work.columns(), k = work.depth(),
                         a = data_of(work.a_stored), b = data_of(work.b_stored),
                         c = data_of(work.c), batch = work.batch()] {
    for (std::int64_t i = 0; i < batch; ++i) {
      Matrix result(c + i * m * n, m, n);
      if (work.a_transposed) {
        result.noalias() = Matrix(a, k, m).transpose() * Matrix(b, k, n);
      } else if (work.b_transposed) {
        result.noalias() = Matrix(a, m, k) * Matrix(b, n, k).transpose();
      } else {
        result.noalias() = Matrix(a + i * m * k, m, k) * Matrix(b + i * k * n, k, n);
      }
    }
  };
  return {timed(multiply), values_of(work.c)};
}

}  // namespace bench
