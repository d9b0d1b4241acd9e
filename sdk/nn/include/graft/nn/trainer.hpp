#pragma once

#include <graft/graph/collectives.hpp>
#include <graft/graph/program.hpp>
#include <graft/nn/dataset.hpp>
#include <graft/nn/losses.hpp>
#include <graft/nn/network.hpp>
#include <graft/nn/optimizers.hpp>
#include <graft/nn/schedules.hpp>
#include <limits>
#include <map>

namespace graft::nn {

namespace detail {
struct TrainerPrograms;
}

struct TrainerOptions {
  Schedule schedule{};     ///< By default the learning rate is constant.
  double clip_value = 0;   ///< If set, the largest magnitude of a gradient's element.
  double clip_norm = 0;    ///< If set, the largest norm of all the gradients together.
  std::uint64_t seed = 0;  ///< Of the order of the data, and of layers' random numbers.
};

/// How far training has come. The schedule, the random numbers and the order of the data follow
/// from it.
struct Position {
  std::uint64_t seed = 0;
  std::int64_t steps = 0;     ///< Updates.
  std::int64_t passes = 0;    ///< Forward passes, each with random numbers of its own.
  std::int64_t epochs = 0;    ///< That are finished.
  std::int64_t examples = 0;  ///< Of the present epoch, that are done.
  std::int64_t dataset = 0;   ///< How many examples the present epoch has.
};

/// All that a trainer needs to go on.
struct TrainingState {
  std::vector<Trained> variables;  ///< In the network's order. Only the trained have a memory.
  Position position;
};

struct EpochOptions {
  std::int64_t batch_size = 64;
  /// After so many steps it returns, and the next call goes on from there.
  std::int64_t steps = std::numeric_limits<std::int64_t>::max();
  /// The title of a Progress bar, which only the first process shows.
  std::string title{};
};

/// What one call of `train` did.
struct EpochReport {
  double loss;  ///< The mean.
  std::int64_t examples;
  double seconds;
};

/// A forward pass in training mode, and what `backward` needs of it.
struct Forward {
  Array outputs;
  Array inputs;
  std::vector<Array> buffers;
  Position position;
};

struct Gradients {
  std::map<std::string, Array> parameters;  ///< For each that is trained.
  Array inputs;                             ///< Zero unless they are floats.
};

/// Trains a network. With a backend that joins several processes, each must make the same calls
/// with the same batches. It works on its share of each, and all keep the same values.
class Trainer {
 public:
  /// Only `step` and `train` use the loss, which may otherwise be `{}`. Every process starts with
  /// the first one's values.
  Trainer(const Runtime& runtime, const Network& network, Loss loss, Optimizer optimizer,
          TrainerOptions options = {});

  /// The forward pass, the backward pass and the update, as one compiled program. Returns the loss
  /// from before. If that, a gradient or a buffer is not finite, it throws and changes nothing.
  double step(const Batch& batch);
  /// Steps to the end of the present epoch, through the data in an order of that epoch's own.
  EpochReport train(const Dataset& data, const EpochOptions& options = {});

  /// The parts of a step. `forward` updates the buffers.
  Forward forward(const Array& inputs);
  /// From the gradient of the outputs. It computes again what it needs of the forward pass, and
  /// throws if there has been an update since.
  Gradients backward(const Forward& pass, const Array& output_gradient) const;
  /// Clips the parameters' gradients and applies them. If they are not finite it throws, and
  /// changes nothing.
  void update(const Gradients& gradients);

  /// With the present values, which it keeps.
  Network network() const;
  const Optimizer& optimizer() const;
  const Position& position() const { return position_; }
  Group group() const;
  /// Whether this is the first process, which alone should print.
  bool leads() const { return group().rank == 0; }

  TrainingState state() const;
  /// Goes on from the first process's state. Throws, and changes nothing, unless it fits.
  void restore(TrainingState state);

  /// What `step` runs for batches like this.
  Program program(const Batch& batch) const;

 private:
  std::shared_ptr<const detail::TrainerPrograms> programs_;
  /// The trained parameters and then the buffers. The frozen are kept apart, as no step gives them.
  std::vector<Trained> changing_;
  std::vector<Array> frozen_;
  Position position_;
};

}  // namespace graft::nn
