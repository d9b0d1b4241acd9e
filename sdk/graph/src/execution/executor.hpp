#pragma once

#include <mutex>

#include "execution/replay.hpp"

namespace graft {

/// A program's routine, and a frame for each call that has been running at one time.
class Program::Executor {
 public:
  explicit Executor(const detail::Plan& plan);

  /// The tensors must have the routine's layouts. `observer` may be null.
  void run(TensorList arguments, TensorList results, const detail::Observer* observer);
  /// Likewise, with results of its own. The arguments keep their values.
  std::vector<Tensor> run(TensorList arguments, const detail::Observer* observer);
  /// Likewise, but results take over those donated arguments that nothing else can reach.
  std::vector<Tensor> consume(std::vector<Tensor> arguments, const detail::Observer* observer);

  const std::vector<StepInfo> steps;
  const detail::Routine routine;
  const std::vector<detail::Donation> donations;

 private:
  /// A call that fails never gives its frame back, so nothing of it reaches the next.
  std::unique_ptr<detail::Frame> borrow_frame();
  void give_back(std::unique_ptr<detail::Frame> frame);

  detail::Replay replay_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<detail::Frame>> idle_;
};

}  // namespace graft
