#include "library.hpp"

#include <dlfcn.h>
#include <sched.h>

#include <graft/plugin/status.hpp>
#include <thread>

namespace graft::blas {
namespace {

static_assert(sizeof(blasint) == sizeof(int), "blas needs an OpenBLAS with 32-bit sizes");

constexpr const char* kRemedy = "; install its pthread build (Debian: libopenblas0-pthread)";

/// As it loads, OpenBLAS starts a thread for each other CPU that the loading thread may use, and
/// those spin. So a thread that may use only one loads it. A copy that the application has loaded
/// already is found and left as it is.
void* open_without_threads() {
  void* handle = nullptr;
  std::string failure;
  std::thread([&] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof(one), &one);
    handle = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);
    if (!handle) failure = dlerror();  // NOLINT(concurrency-mt-unsafe): each thread has its own.
  }).join();
  if (!handle) throw plugin::Unavailable("OpenBLAS cannot load: " + failure + kRemedy);
  return handle;
}

template <class Function>
void find(void* handle, const std::string& name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(handle, name.c_str()));
  if (!function) throw plugin::Unavailable("OpenBLAS has no " + name + kRemedy);
}

template <class T>
Routines<T> find_routines(void* handle, const std::string& prefix) {
  Routines<T> routines{};
  find(handle, prefix + "gemm", routines.gemm);
  find(handle, prefix + "gemv", routines.gemv);
  find(handle, prefix + "axpy", routines.axpy);
  find(handle, prefix + "scal", routines.scal);
  find(handle, prefix + "swap", routines.swap);
  find(handle, prefix + "dot", routines.dot);
  find(handle, prefix + "nrm2", routines.nrm2);
  find(handle, prefix + "asum", routines.asum);
  return routines;
}

}  // namespace

Library& Library::instance() {
  // Never destroyed: a static runtime may still be at work while the process exits.
  static Library& library = *new Library(open_without_threads());
  return library;
}

Library::Library(void* handle)
    : routines_(find_routines<float>(handle, "cblas_s"), find_routines<double>(handle, "cblas_d")) {
  decltype(&openblas_get_parallel) get_parallel = nullptr;
  decltype(&openblas_get_config) get_config = nullptr;
  find(handle, "openblas_get_parallel", get_parallel);
  find(handle, "openblas_get_config", get_config);
  find(handle, "openblas_get_num_threads", get_threads_);
  find(handle, "openblas_set_num_threads", set_threads_);
  description_ = get_config();

  // The serial build may have no locks, and the OpenMP build starts a team for each caller.
  constexpr std::string_view kLimit = "MAX_THREADS=";
  const std::size_t limit = description_.find(kLimit);
  if (get_parallel() != OPENBLAS_THREAD || limit == std::string::npos) {
    throw plugin::Unavailable(description_ + " is a serial or OpenMP build" + kRemedy);
  }
  // It has twice this many buffers, which leaves half for the application.
  most_callers_ = std::stoi(description_.substr(limit + kLimit.size()));
}

Library::Turn::Turn(Library& library, int callers) : library_(&library), callers_(callers) {
  std::unique_lock lock(library.mutex_);
  library.room_.wait(lock, [&] { return library.callers_ + callers <= library.most_callers_; });
  if (library.callers_ == 0) {
    library.application_threads_ = library.get_threads_();
    if (library.application_threads_ != 1) library.set_threads_(1);
  }
  library.callers_ += callers;
}

Library::Turn::~Turn() {
  const std::scoped_lock lock(library_->mutex_);
  library_->callers_ -= callers_;
  if (library_->callers_ == 0 && library_->application_threads_ != 1) {
    library_->set_threads_(library_->application_threads_);
  }
  library_->room_.notify_all();
}

}  // namespace graft::blas
