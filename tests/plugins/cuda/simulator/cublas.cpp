// cuBLAS, with its column-major matrices, its checks of arguments and its short cuts.
#include <cublas_v2.h>

#include <algorithm>
#include <cmath>
#include <graft/types/dtype.hpp>
#include <utility>

#include "device.hpp"

using namespace graft;
using namespace graft::test;

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
struct cublasContext {
  cudaStream_t stream = nullptr;
  bool has_workspace = false;
  cublasPointerMode_t scalars = CUBLAS_POINTER_MODE_HOST;
};

namespace {

/// `prepare` reads the host's scalars, and gives the work.
cublasStatus_t queued(cublasHandle_t handle, cublasPointerMode_t scalars,
                      const std::function<Work()>& prepare) {
  const cudaError_t status = entered([&] {
    expect(handle->stream != nullptr && handle->has_workspace,
           "cuBLAS needs a stream and a workspace");
    expect(handle->scalars == scalars, "cuBLAS would look for a scalar in the wrong memory");
    handle->stream->enqueue(prepare(), &simulation().cublas_calls);
  });
  return status == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

/// Element (i, j) of matrix `batch` lies at i * down + j * across + batch * stride.
struct Matrices {
  const void* first;
  std::int64_t down, across, stride = 0;

  static Matrices of(const void* first, cublasOperation_t operation, int rows, int columns,
                     int leading, std::int64_t stride) {
    const bool as_stored = operation == CUBLAS_OP_N;
    expect(leading >= (as_stored ? rows : columns), "a leading dimension is too small");
    return {first, as_stored ? 1 : leading, as_stored ? leading : 1, stride};
  }

  template <class T>
  T& at(std::int64_t batch, std::int64_t i, std::int64_t j) const {
    return element_at<T>(first, i * down + j * across + batch * stride);
  }
};

struct Sizes {
  int m, n, k, batch = 1;
};

template <class T, class Real = T>
Work product(Sizes sizes, const void* alpha, Matrices a, Matrices b, const void* beta, Matrices c) {
  return [=, scale = *static_cast<const Real*>(alpha), kept = *static_cast<const Real*>(beta)] {
    for (std::int64_t place = 0; place < std::int64_t{sizes.m} * sizes.n * sizes.batch; ++place) {
      const std::int64_t i = place % sizes.m;
      const std::int64_t j = place / sizes.m % sizes.n;
      const std::int64_t batch = place / sizes.m / sizes.n;
      double sum = 0;
      for (int l = 0; l < sizes.k && scale != 0; ++l) {
        sum += double{static_cast<Real>(a.at<T>(batch, i, l))} *
               static_cast<Real>(b.at<T>(batch, l, j));
      }
      T& result = c.at<T>(batch, i, j);
      result =
          T(static_cast<Real>(scale * sum + (kept == 0 ? 0 : kept * static_cast<Real>(result))));
    }
  };
}

template <class T>
cublasStatus_t gemv(cublasHandle_t handle, cublasOperation_t operation, int rows, int columns,
                    const T* alpha, const T* a, int leading, const T* x, int x_step, const T* beta,
                    T* y, int y_step) {
  return queued(handle, CUBLAS_POINTER_MODE_HOST, [&] {
    expect(x_step > 0 && y_step > 0, "the simulator has no negative increments");
    if (operation != CUBLAS_OP_N) std::swap(rows, columns);
    return product<T>({rows, 1, columns}, alpha,
                      Matrices::of(a, operation, rows, columns, leading, 0), {x, x_step, 0}, beta,
                      {y, y_step, 0});
  });
}

/// Calls `step(x, y, alpha)` on each pair. If there is a `result`, it gets the sum of what that
/// gives.
template <class T, class Step>
cublasStatus_t level_one(cublasHandle_t handle, std::int64_t n, const T* alpha, const T* x,
                         std::int64_t x_step, const T* y, std::int64_t y_step, T* result,
                         Step step) {
  return queued(
      handle, result ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST, [&]() -> Work {
        expect(x_step > 0 && y_step > 0, "the simulator has no negative increments");
        return [=, scale = alpha ? *alpha : 1] {
          double sum = 0;
          for (std::int64_t i = 0; i < n && scale != 0; ++i) {
            sum += step(element_at<T>(x, i * x_step), element_at<T>(y, i * y_step), scale);
          }
          if (result) element_at<T>(result, 0) = static_cast<T>(sum);
        };
      });
}

}  // namespace

extern "C" {

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return create(handle) == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  destroy(handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  *handle = {stream, false, handle->scalars};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, std::size_t bytes) {
  const auto address = std::bit_cast<std::uint64_t>(workspace);
  handle->has_workspace =
      address % 256 == 0 && entered([&] { view_of(address, bytes); }) == cudaSuccess;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode) {
  handle->scalars = mode;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t /*handle*/, cublasMath_t mode) {
  return (mode & 0xf) == CUBLAS_DEFAULT_MATH ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n, int k,
    const void* alpha, const void* a, cudaDataType a_type, int a_leading, long long a_stride,
    const void* b, cudaDataType b_type, int b_leading, long long b_stride, const void* beta,
    void* c, cudaDataType type, int c_leading, long long c_stride, int count,
    cublasComputeType_t arithmetic, cublasGemmAlgo_t /*algorithm*/) {
  return queued(handle, CUBLAS_POINTER_MODE_HOST, [&] {
    expect(a_type == type && b_type == type &&
               (type == CUDA_R_64F) == (arithmetic == CUBLAS_COMPUTE_64F),
           "the types do not go together");
    if (arithmetic == CUBLAS_COMPUTE_32F_FAST_TF32) ++simulation().tf32_products;
    auto* in_type = type == CUDA_R_64F ? product<double> : product<float>;
    if (type == CUDA_R_16F) in_type = product<Float16, float>;
    if (type == CUDA_R_16BF) in_type = product<BFloat16, float>;
    return in_type({m, n, k, count}, alpha, Matrices::of(a, on_a, m, k, a_leading, a_stride),
                   Matrices::of(b, on_b, k, n, b_leading, b_stride), beta,
                   Matrices::of(c, CUBLAS_OP_N, m, n, c_leading, c_stride));
  });
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b,
                            int m, int n, int k, const void* alpha, const void* a,
                            cudaDataType a_type, int a_leading, const void* b, cudaDataType b_type,
                            int b_leading, const void* beta, void* c, cudaDataType type,
                            int c_leading, cublasComputeType_t arithmetic,
                            cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx(handle, on_a, on_b, m, n, k, alpha, a, a_type, a_leading, 0, b,
                                    b_type, b_leading, 0, beta, c, type, c_leading, 0, 1,
                                    arithmetic, algorithm);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define GRAFT_ROUTINES(S, T)                                                                       \
  cublasStatus_t cublas##S##gemv_v2(cublasHandle_t handle, cublasOperation_t operation, int m,     \
                                    int n, const T* alpha, const T* a, int leading, const T* x,    \
                                    int x_step, const T* beta, T* y, int y_step) {                 \
    return gemv(handle, operation, m, n, alpha, a, leading, x, x_step, beta, y, y_step);           \
  }                                                                                                \
  cublasStatus_t cublas##S##axpy_v2_64(cublasHandle_t handle, int64_t n, const T* alpha,           \
                                       const T* x, int64_t x_step, T* y, int64_t y_step) {         \
    return level_one<T>(handle, n, alpha, x, x_step, y, y_step, nullptr,                           \
                        [](T a, T& b, T scale) { return b += scale * a; });                        \
  }                                                                                                \
  cublasStatus_t cublas##S##scal_v2_64(cublasHandle_t handle, int64_t n, const T* alpha, T* x,     \
                                       int64_t step) {                                             \
    return level_one<T>(handle, n, alpha, x, step, x, step, nullptr,                               \
                        [](T& a, T, T scale) { return a *= scale; });                              \
  }                                                                                                \
  cublasStatus_t cublas##S##swap_v2_64(cublasHandle_t handle, int64_t n, T* x, int64_t x_step,     \
                                       T* y, int64_t y_step) {                                     \
    return level_one<T>(handle, n, nullptr, x, x_step, y, y_step, nullptr,                         \
                        [](T& a, T& b, T) { return a = std::exchange(b, a); });                    \
  }                                                                                                \
  cublasStatus_t cublas##S##dot_v2_64(cublasHandle_t handle, int64_t n, const T* x,                \
                                      int64_t x_step, const T* y, int64_t y_step, T* result) {     \
    return level_one<T>(handle, n, nullptr, x, x_step, y, y_step, result,                          \
                        [](T a, T b, T) { return a * b; });                                        \
  }                                                                                                \
  cublasStatus_t cublas##S##asum_v2_64(cublasHandle_t handle, int64_t n, const T* x, int64_t step, \
                                       T* result) {                                                \
    return level_one<T>(handle, n, nullptr, x, step, x, step, result,                              \
                        [](T a, T, T) { return std::abs(a); });                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

GRAFT_ROUTINES(S, float)
GRAFT_ROUTINES(D, double)
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
