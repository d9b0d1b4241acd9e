#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace graft::nn {

/// Times one pass over the data. If it has a title and stderr is a terminal, it shows a bar there
/// with the loss, the rate and the time left, and wipes it when it is destroyed.
class Progress {
 public:
  Progress(std::string title, std::int64_t examples);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Counts a batch and its mean loss.
  void advance(std::int64_t examples, double loss);

  double mean_loss() const { return loss_sum_ / static_cast<double>(done_); }
  /// From the start to the last `advance`.
  double seconds() const { return std::chrono::duration<double>(latest_ - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  void draw() const;

  std::string title_;
  std::int64_t total_;
  std::int64_t done_ = 0;
  double loss_sum_ = 0;
  bool visible_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point latest_ = start_;
  Clock::time_point next_draw_ = start_;
};

}  // namespace graft::nn
