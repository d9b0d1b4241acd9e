#pragma once

#include <graft/core/runtime.hpp>
#include <graft/nn/network.hpp>

namespace graft::nn {

/// Runs a network in evaluation mode on a sequence as it arrives. Its recurrent layers keep their
/// state between calls, so the outputs are those of one call on all of it, provided that no other
/// layer mixes different times. A copy goes on from the same state.
class Stepper {
 public:
  /// Keeps the network's present values.
  Stepper(const Runtime& runtime, const Network& network);

  /// The outputs [batch, ...] for the inputs [batch, ...] of one time.
  Array step(const Array& x);
  /// The outputs [batch, time, ...] for the inputs [batch, time, ...] of several.
  Array feed(const Array& x);
  /// Starts a new sequence, which may have another batch size.
  void reset() { memory_.clear(); }

 private:
  using Memory = std::vector<Array>;

  std::function<std::pair<Array, Memory>(const Array& x, const Memory& memory, bool one)> run_;
  Memory memory_;
};

}  // namespace graft::nn
