// OpenBLAS, as a library of single-threaded routines that Graft's pool calls side by side.
#pragma once

#include <cblas.h>

#include <condition_variable>
#include <mutex>
#include <string>

namespace graft::blas {

/// The CBLAS routines for one of float and double.
template <class T>
struct Routines {
  using Order = CBLAS_ORDER;
  using Transpose = CBLAS_TRANSPOSE;

  void (*gemm)(Order, Transpose, Transpose, int m, int n, int k, T alpha, const T* a, int lda,
               const T* b, int ldb, T beta, T* c, int ldc);
  void (*gemv)(Order, Transpose, int m, int n, T alpha, const T* a, int lda, const T* x, int incx,
               T beta, T* y, int incy);
  void (*axpy)(int n, T alpha, const T* x, int incx, T* y, int incy);
  void (*scal)(int n, T alpha, T* x, int incx);
  void (*swap)(int n, T* x, int incx, T* y, int incy);
  T (*dot)(int n, const T* x, int incx, const T* y, int incy);
  T (*nrm2)(int n, const T* x, int incx);
  T (*asum)(int n, const T* x, int incx);
};

/// The process's OpenBLAS. Its thread count is process-wide, so all runtimes share this object.
class Library {
 public:
  /// Throws plugin::Unavailable if OpenBLAS is missing, or is a build that cannot be shared.
  static Library& instance();

  /// While any Turn lives, OpenBLAS computes on the thread that calls it. The last to end gives the
  /// application its own thread count back.
  class Turn {
   public:
    /// Waits until OpenBLAS has room for this many more callers, at most `most_callers()`.
    Turn(Library& library, int callers);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    Library* library_;
    int callers_;
  };

  template <class T>
  const Routines<T>& routines() const {
    return std::get<Routines<T>>(routines_);
  }

  /// Its version, options and the kernels that it chose for this CPU.
  const std::string& description() const { return description_; }

  /// How many threads may be inside it at once. With more, it runs out of buffers and prints.
  int most_callers() const { return most_callers_; }

 private:
  explicit Library(void* handle);

  std::tuple<Routines<float>, Routines<double>> routines_;
  decltype(&openblas_get_num_threads) get_threads_;
  decltype(&openblas_set_num_threads) set_threads_;
  std::string description_;
  int most_callers_;

  std::mutex mutex_;
  std::condition_variable room_;
  int callers_ = 0;
  int application_threads_ = 1;
};

}  // namespace graft::blas
