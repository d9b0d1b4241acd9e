#pragma once

#include <graft/graph/compile.hpp>
#include <graft/nn/dataset.hpp>
#include <graft/nn/network.hpp>
#include <graft/nn/optimizers.hpp>

namespace graft::nn {

/// One float, from a network's outputs and the targets.
using Loss = std::function<Array(const Array& outputs, const Array& targets)>;

/// Trains a network. Forward pass, backward pass and update are one compiled program.
class Trainer {
 public:
  Trainer(const Runtime& runtime, Network network, Loss loss, Optimizer optimizer);

  /// Updates the parameters, and returns the loss from before. Throws if that is not finite. A step
  /// that throws changes nothing.
  double step(const Batch& batch);

  /// With the latest parameters.
  const Network& network() const { return network_; }
  /// What `step` runs for batches like this.
  Program program(const Batch& batch) const;

 private:
  using State = std::vector<Trained>;
  using Step =
      std::function<std::pair<Array, State>(const State&, const Batch&, const std::vector<Array>&)>;

  std::vector<Array> next_coefficients() const;

  Network network_;
  Optimizer optimizer_;
  Compiled<Step> step_;
  State state_;
  std::int64_t steps_ = 0;
};

/// The share of examples whose label is the position of the network's largest output.
double accuracy(const Runtime& runtime, const Network& network, const Dataset& data,
                std::int64_t batch_size = 256);

}  // namespace graft::nn
