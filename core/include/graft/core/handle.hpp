#pragma once

#include <graft/core/backend.hpp>

namespace graft {

/// A backend that was asked, and why it would not.
struct Declined {
  std::string backend;
  std::string reason;

  friend bool operator==(const Declined&, const Declined&) = default;
};

/// Throws the UnsupportedError for a problem that all of these declined.
[[noreturn]] GRAFT_API void throw_unsupported(const AnyProblem& problem,
                                              std::span<const Declined> declined);

/// A capability on a list of backends, with its type erased. Each problem goes to the first backend
/// that accepts it. Copies share a bounded cache of kernels. Callable from many threads.
class GRAFT_API AnyHandle {
 public:
  /// Throws UnsupportedError if none of the backends offers the capability.
  AnyHandle(const CapabilityInfo& capability, std::vector<Backend> backends);

  /// The first backend that accepts. Throws UnsupportedError, with each one's reason, if none does.
  Backend choose(const AnyProblem& problem) const;
  Kernel prepare(const AnyProblem& problem) const { return choose(problem).prepare(problem); }

  /// The managed call: finds or prepares a kernel, syncs the operands and runs it. An input that
  /// overlaps an output is read as it was before the call.
  void call(std::span<const std::byte> params, TensorList tensors) const;

 private:
  struct State;
  void call_unprepared(std::span<const std::byte> params, TensorList tensors) const;
  std::shared_ptr<State> state_;
};

/// As many tensors as capability `C` has operands.
template <class C, class... Tensors>
concept OperandsOf = (std::same_as<Tensors, Tensor> && ...) &&
                     (!HasFixedOperands<C> || sizeof...(Tensors) == C::roles.size());

/// Proof that capability `C` exists: a function that takes one cannot meet a missing one.
template <class C>
class Handle : public AnyHandle {
 public:
  using Params = typename C::Params;
  using AnyHandle::prepare;

  explicit Handle(std::vector<Backend> backends) : AnyHandle(info_of<C>, std::move(backends)) {}

  /// The managed call.
  template <class... Tensors>
    requires OperandsOf<C, Tensors...>
  void operator()(const Params& params, const Tensors&... tensors) const {
    const std::array<const Tensor*, sizeof...(Tensors)> list{&tensors...};
    call(params_bytes<C>(params), list);
  }
  template <class... Tensors>
    requires OperandsOf<C, Tensors...>
  void operator()(const Tensors&... tensors) const {
    (*this)(Params{}, tensors...);
  }

  /// A kernel for plain calls on tensors that are laid out like these.
  template <class... Tensors>
    requires OperandsOf<C, Tensors...>
  Kernel prepare(const Params& params, const Tensors&... tensors) const {
    const std::array<const Tensor*, sizeof...(Tensors)> list{&tensors...};
    return prepare(AnyProblem::of_call(info_of<C>, params_bytes<C>(params), list));
  }
  template <class... Tensors>
    requires OperandsOf<C, Tensors...>
  Kernel prepare(const Tensors&... tensors) const {
    return prepare(Params{}, tensors...);
  }
};

}  // namespace graft
