#pragma once

#include <array>
#include <cfenv>
#include <csignal>
#include <mutex>

namespace graft::detail {

/// Puts the application's signal handlers and floating-point modes back at the end of its scope.
/// Libraries change them as they start: PoCL takes fifteen signals, Open MPI four, and one that was
/// linked with -ffast-math flushes subnormals.
class ProcessStateGuard {
 public:
  ProcessStateGuard() {
    std::fegetenv(&floating_point_);
    for (int signal = 1; signal < NSIG; ++signal) {
      sigaction(signal, nullptr, &actions_[signal]);
    }
  }
  ProcessStateGuard(const ProcessStateGuard&) = delete;
  ProcessStateGuard& operator=(const ProcessStateGuard&) = delete;

  ~ProcessStateGuard() {
    for (int signal = 1; signal < NSIG; ++signal) {
      struct sigaction now{};
      sigaction(signal, nullptr, &now);
      if (now.sa_handler != actions_[signal].sa_handler) {
        sigaction(signal, &actions_[signal], nullptr);
      }
    }
    std::fesetenv(&floating_point_);
  }

 private:
  // A second guard would take the changes made under the first for the application's.
  static inline std::mutex mutex;
  std::lock_guard<std::mutex> lock_{mutex};
  std::array<struct sigaction, NSIG> actions_{};
  std::fenv_t floating_point_{};
};

}  // namespace graft::detail
