#include "libraries/blas.hpp"

#include <graft/plugin/blas_layout.hpp>
#include <limits>

namespace graft::cuda {
namespace {

using plugin::BlasGemm;
using plugin::BlasGemv;
using plugin::BlasLoop;
using plugin::BlasVector;

// Matrices go to the interface whose sizes have 32 bits.
constexpr std::int64_t kLargestSize = std::numeric_limits<int>::max();
// cuBLAS may add up a whole row in one thread, and a float32 sum stops growing at 2^24 terms.
constexpr std::int64_t kLongestSum = std::int64_t{1} << 22;
// A batch may be the grid's third axis, which is limited to this.
constexpr std::int64_t kLargestBatch = 65535;

/// With an alpha of zero, cuBLAS leaves the operands unread, which drops their NaNs.
bool is_zero(double alpha, DType dtype) {
  return dtype == DType::f64 ? alpha == 0 : static_cast<float>(alpha) == 0;
}

cublasOperation_t operation_of(const plugin::BlasMatrix& matrix) {
  return matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

/// `make(zero)` gives the routine in the type of `zero`. Only products take halves.
template <class Make>
Routine in_type_of(const Operand& operand, const Make& make) {
  if (operand.is<float>()) return make(0.0F);
  return operand.is<double>() ? make(0.0) : Routine();
}

/// The one of a routine's two functions that is for `T`.
template <class T>
auto either(auto for_float, auto for_double) {
  if constexpr (std::is_same_v<T, float>) {
    return for_float;
  } else {
    return for_double;
  }
}

/// A matrix product, at each position of a batch. `Scalar` is the type of its arithmetic.
template <class Scalar>
class Product {
 public:
  Product(const Problem<Gemm>& problem, BlasGemm gemm, bool tf32)
      : gemm_(std::move(gemm)),
        alpha_(static_cast<Scalar>(problem.params.alpha)),
        beta_(static_cast<Scalar>(problem.params.beta)),
        element_bytes_(static_cast<std::int64_t>(size_of(problem.c.dtype))) {
    if (problem.c.dtype == DType::f16) type_ = CUDA_R_16F;
    if (problem.c.dtype == DType::bf16) type_ = CUDA_R_16BF;
    if (problem.c.dtype == DType::f32 && tf32) arithmetic_ = CUBLAS_COMPUTE_32F_FAST_TF32;
    if (problem.c.dtype == DType::f64) {
      type_ = CUDA_R_64F;
      arithmetic_ = CUBLAS_COMPUTE_64F;
    }
    // One call takes the longest loop, and the host goes through the others.
    std::ranges::stable_sort(gemm_.batch, {}, &BlasLoop::extent);
    if (gemm_.batch.empty()) gemm_.batch.push_back({1, {0, 0, 0}});
  }

  void operator()(cublasHandle_t handle, const graft_buffer* operands) const {
    walk(handle, 0, {address_of(operands[0]), address_of(operands[1]), address_of(operands[2])});
  }

 private:
  using Matrices = std::array<std::byte*, 3>;

  void walk(cublasHandle_t handle, std::size_t depth, const Matrices& start) const {
    const BlasLoop& loop = gemm_.batch[depth];
    const bool is_last = depth + 1 == gemm_.batch.size();
    for (std::int64_t position = 0; position < loop.extent;) {
      Matrices at = start;
      for (std::size_t i = 0; i < at.size(); ++i) {
        at[i] += position * loop.strides[i] * element_bytes_;
      }
      const std::int64_t count = is_last ? std::min(kLargestBatch, loop.extent - position) : 1;
      if (is_last) {
        multiply(handle, at, loop.strides, static_cast<int>(count));
      } else {
        walk(handle, depth + 1, at);
      }
      position += count;
    }
  }

  void multiply(cublasHandle_t handle, const Matrices& at, const Strides& strides,
                int count) const {
    const auto& [swapped, m, n, k, left, right, c, batch] = gemm_;
    const std::size_t first = swapped ? 1 : 0;
    const std::size_t second = 1 - first;
    if (count == 1) {
      check(cublasGemmEx(handle, operation_of(left), operation_of(right), m, n, k, &alpha_,
                         at[first], type_, left.leading, at[second], type_, right.leading, &beta_,
                         at[2], type_, c.leading, arithmetic_, CUBLAS_GEMM_DEFAULT),
            "cublasGemmEx");
      return;
    }
    check(cublasGemmStridedBatchedEx(
              handle, operation_of(left), operation_of(right), m, n, k, &alpha_, at[first], type_,
              left.leading, strides[first], at[second], type_, right.leading, strides[second],
              &beta_, at[2], type_, c.leading, strides[2], count, arithmetic_, CUBLAS_GEMM_DEFAULT),
          "cublasGemmStridedBatchedEx");
  }

  BlasGemm gemm_;
  Scalar alpha_, beta_;
  std::int64_t element_bytes_;
  cudaDataType_t type_ = CUDA_R_32F;
  cublasComputeType_t arithmetic_ = CUBLAS_COMPUTE_32F;
};

bool runs_forwards(const BlasLoop& loop) { return std::ranges::min(loop.strides) >= 0; }

/// One vector of a level 1 call.
template <class T>
struct Vector {
  T* first;
  std::int64_t increment;
};

/// `call(handle, n, x, y, last)` gets the first `count` operands as vectors, and the last operand.
template <class C, class Call>
Routine level_one(const char* name, const Problem<C>& problem, std::size_t count,
                  const Call& call) {
  const auto vectors = plugin::blas_vectors(std::span(problem.operands).first(count));
  if (!vectors || vectors->front().increment < 0 || vectors->back().increment < 0) return {};
  return in_type_of(problem.x, [&]<class T>(T /*zero*/) -> Routine {
    return [name, call, count, x = vectors->front(), y = vectors->back()](
               cublasHandle_t handle, const graft_buffer* operands) {
      check(call(handle, x.count, Vector<T>{address_of<T>(operands[0]), x.increment},
                 Vector<T>{address_of<T>(operands[count - 1]), y.increment},
                 address_of<T>(operands[C::roles.size() - 1])),
            name);
    };
  });
}

}  // namespace

Routine routine_for(const Problem<Gemm>& problem, const Context& context) {
  const DType dtype = problem.c.dtype;
  const std::optional<BlasGemm> gemm = BlasGemm::of(problem);
  if (!gemm || gemm->largest() > kLargestSize || gemm->k > kLongestSum ||
      !std::ranges::all_of(gemm->batch, runs_forwards) || is_zero(problem.params.alpha, dtype) ||
      (dtype == DType::bf16 && context.device().architecture < 80)) {
    return {};
  }
  if (dtype == DType::f64) return Product<double>(problem, *gemm, false);
  return Product<float>(problem, *gemm, context.settings().tf32);
}

Routine routine_for(const Problem<Gemv>& problem, const Context& /*context*/) {
  const std::optional<BlasGemv> fitted = BlasGemv::of(problem);
  if (!fitted || fitted->largest() > kLargestSize || fitted->x.count > kLongestSum ||
      fitted->x.increment < 0 || fitted->y.increment < 0 ||
      is_zero(problem.params.alpha, problem.y.dtype)) {
    return {};
  }
  return in_type_of(problem.y, [&]<class T>(T /*zero*/) -> Routine {
    return [gemv = *fitted, alpha = static_cast<T>(problem.params.alpha),
            beta = static_cast<T>(problem.params.beta)](cublasHandle_t handle,
                                                        const graft_buffer* operands) {
      check(either<T>(cublasSgemv, cublasDgemv)(
                handle, operation_of(gemv.a), gemv.rows(), gemv.columns(), &alpha,
                address_of<T>(operands[0]), gemv.a.leading, address_of<T>(operands[1]),
                gemv.x.increment, &beta, address_of<T>(operands[2]), gemv.y.increment),
            "cuBLAS's gemv");
    };
  });
}

Routine routine_for(const Problem<Axpy>& problem, const Context& /*context*/) {
  if (is_zero(problem.params.alpha, problem.x.dtype)) return {};
  return level_one("cuBLAS's axpy", problem, 2,
                   [params = problem.params]<class T>(auto handle, auto n, auto x, auto y, T*) {
                     const auto alpha = static_cast<T>(params.alpha);
                     return either<T>(cublasSaxpy_64, cublasDaxpy_64)(
                         handle, n, &alpha, x.first, x.increment, y.first, y.increment);
                   });
}

Routine routine_for(const Problem<Scal>& problem, const Context& /*context*/) {
  if (is_zero(problem.params.alpha, problem.x.dtype)) return {};
  return level_one("cuBLAS's scal", problem, 1,
                   [params = problem.params]<class T>(auto handle, auto n, auto x, auto, T*) {
                     const auto alpha = static_cast<T>(params.alpha);
                     return either<T>(cublasSscal_64, cublasDscal_64)(handle, n, &alpha, x.first,
                                                                      x.increment);
                   });
}

Routine routine_for(const Problem<Swap>& problem, const Context& /*context*/) {
  return level_one("cuBLAS's swap", problem, 2,
                   []<class T>(auto handle, auto n, auto x, auto y, T*) {
                     return either<T>(cublasSswap_64, cublasDswap_64)(
                         handle, n, x.first, x.increment, y.first, y.increment);
                   });
}

Routine routine_for(const Problem<Dot>& problem, const Context& /*context*/) {
  return level_one("cuBLAS's dot", problem, 2,
                   []<class T>(auto handle, auto n, auto x, auto y, T* result) {
                     return either<T>(cublasSdot_64, cublasDdot_64)(handle, n, x.first, x.increment,
                                                                    y.first, y.increment, result);
                   });
}

Routine routine_for(const Problem<Asum>& problem, const Context& /*context*/) {
  return level_one(
      "cuBLAS's asum", problem, 1, []<class T>(auto handle, auto n, auto x, auto, T* result) {
        return either<T>(cublasSasum_64, cublasDasum_64)(handle, n, x.first, x.increment, result);
      });
}

}  // namespace graft::cuda
