#include <graft/graph/compile.hpp>
#include <graft/graph/views.hpp>
#include <graft/nn/stepper.hpp>

#include "network/pass.hpp"

namespace graft::nn {

Stepper::Stepper(const Runtime& runtime, const Network& network)
    : run_(compile(runtime, [network](const Array& x, const Memory& memory, bool one) {
        detail::Pass pass{.variables = network.variables(),
                          .stepping = true,
                          .memory = {memory.begin(), memory.end()}};
        const Array y = network.layer()(one ? expand_dims(x, 1) : x, Scope(pass));
        // A network that ends on its last step has dropped the axis already.
        const bool has_time = one && y.rank() > 2 && y.extent(1) == 1;
        return std::pair(has_time ? squeeze(y, 1) : y,
                         Memory(pass.memory.begin(), pass.memory.end()));
      })) {}

Array Stepper::step(const Array& x) {
  Array y;
  std::tie(y, memory_) = run_(x, memory_, true);
  return y;
}

Array Stepper::feed(const Array& x) {
  Array y;
  std::tie(y, memory_) = run_(x, memory_, false);
  return y;
}

}  // namespace graft::nn
