#pragma once

#include <concepts>
#include <graft/core/any_problem.hpp>

namespace graft {

namespace detail {
class PreparedKernel;
}

/// One problem, prepared on one backend, which it keeps alive. Callable from many threads.
class GRAFT_API Kernel {
 public:
  explicit Kernel(std::shared_ptr<const detail::PreparedKernel> prepared)
      : prepared_(std::move(prepared)) {}

  /// The plain call: no look-up and no transfer. Throws if an operand differs from the one prepared
  /// for, or is not current in the backend's memory.
  template <std::same_as<Tensor>... Tensors>
  void operator()(const Tensors&... tensors) const {
    const std::array<const Tensor*, sizeof...(Tensors)> list{&tensors...};
    run(list);
  }
  void run(TensorList tensors) const;

  /// Likewise, but brings stale operands to the backend first.
  void sync_and_run(TensorList tensors) const;

  // For a loop, whose operands may keep their values only while it runs. Prepare with those marked
  // constant, pack them before each loop, and call with the packs. They need not be frozen.
  /// Room for each operand that the kernel wants packed; none if it wants none.
  std::vector<Tensor> make_packs() const;
  void pack(TensorList tensors, std::span<const Tensor> packs) const;
  void sync_and_run(TensorList tensors, std::span<const Tensor> packs) const;

  const AnyProblem& problem() const;
  Backend backend() const;
  std::size_t workspace_bytes() const;

 private:
  friend class AnyHandle;
  friend class Recording;
  std::shared_ptr<const detail::PreparedKernel> prepared_;
};

}  // namespace graft
