#pragma once

#include <atomic>

#include "execution/routine.hpp"

namespace graft::detail {

/// Runs a program as one recording, if it lies wholly on a device that can record, and that pays.
/// Callable from many threads.
class Replay {
 public:
  explicit Replay(const Plan& plan);

  /// False if the caller is to run the routine itself. The frame keeps the recording.
  bool run(const Routine& routine, Frame& frame, TensorList arguments, TensorList results);

 private:
  std::vector<Donation> donations_;
  std::atomic<bool> is_wanted_;
  std::atomic<int> plain_calls_{0};
};

}  // namespace graft::detail
