#pragma once

#include <graft/core/backend.hpp>

namespace graft {

/// Calls on one device, which it queues as one piece of work, on other tensors each time. That
/// saves the host's time for each call, and costs a copy of each input and output on the device.
/// For one thread at a time.
class GRAFT_API Recording {
 public:
  struct Call {
    Kernel kernel;
    std::vector<Tensor> operands;
  };

  /// Runs nothing. The calls are on stand-ins for the `inputs` and `outputs`, on temporaries and on
  /// constants. All but the constants are the recording's from now on, and hold anything. An output
  /// has no gaps. Throws UnsupportedError unless one backend that can record has every kernel.
  Recording(std::vector<Call> calls, std::vector<Tensor> inputs, std::vector<Tensor> outputs);
  Recording(Recording&& other) noexcept;
  Recording& operator=(Recording&& other) noexcept;
  ~Recording();

  /// As if the calls were managed ones on these tensors, which are laid out like their stand-ins.
  /// Outputs overlap no other output, and may overlap inputs, which are read first.
  void replay(TensorList inputs, TensorList outputs);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace graft
