#pragma once

#include <graft/types/dtype.hpp>
#include <list>
#include <mutex>

#include "device/device.hpp"
#include "libraries/descriptor.hpp"
#include "settings.hpp"

namespace graft::cuda {

/// Throws Unavailable if a library is missing that cuDNN would open later, when it would abort.
void expect_whole_cudnn();

/// An operation for cuDNN to plan. Its tensors' ids are 1, 2 and 3, for a call's operands.
struct Operation {
  std::string key;  ///< Equal for operations that can share a plan.
  DType dtype;
  std::vector<Descriptor> parts{};  ///< What the operation refers to, and last the operation.
};

/// cuDNN on one device.
class Cudnn {
 public:
  struct Plan {
    std::vector<Descriptor> parts;  ///< What the plan refers to, and last the plan.
    std::size_t workspace_bytes;
  };

  Cudnn(const Device& device, const Settings& settings, const plugin::Host& host);

  /// The first plan that cuDNN's heuristics name and the settings allow, or null if there is none.
  /// Callable from many threads.
  std::shared_ptr<const Plan> plan(Operation operation);

  /// Queues a plan. Calls of it never overlap.
  void execute(const Plan& plan, const graft_buffer* operands, graft_buffer workspace,
               cudaStream_t stream);

 private:
  using Handle = Owned<cudnnHandle_t, cudnnDestroy>;

  std::shared_ptr<const Plan> search(Operation operation);
  std::optional<Descriptor> plan_on(const Descriptor& configuration, DType dtype) const;
  bool allows(cudnnBackendNumericalNote_t note, DType dtype) const;

  Settings settings_;
  plugin::Host host_;
  std::size_t largest_workspace_;
  /// A handle serves one thread at a time, and planning must not hold up the queue.
  Handle planning_, running_;
  std::mutex mutex_;
  std::list<std::pair<std::string, std::shared_ptr<const Plan>>> plans_;  ///< Last used first.
};

}  // namespace graft::cuda
