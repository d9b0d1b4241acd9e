#pragma once

#include "row.hpp"

namespace bench {

/// Work on tensors that stay on the device. The Python side knows it by `work` and `variant`.
struct Task {
  using Tensors = std::vector<graft::Tensor>;

  /// So many calls are queued for each wait, here and in torch_gpu.py, so that the device's time
  /// counts.
  static constexpr std::int64_t kCalls = 8;

  std::string name, work, variant;
  std::function<Tensors()> inputs;
  /// Gives a function that queues the work once, and returns its result.
  std::function<std::function<graft::Tensor()>(const graft::Runtime&, const Tensors&)> set_up{};

  Contender on_graft(std::string label, const graft::Runtime& runtime) const;
  Contender on_torch(const Context& context, const std::string& label,
                     const std::string& how) const;
  Row row(const Context& context) const;
};

/// A task's `inputs`.
std::function<Task::Tensors()> random_tensors(std::vector<graft::Shape> shapes);

}  // namespace bench
