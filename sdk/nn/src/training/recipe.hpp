// What a Trainer computes, as pure functions of arrays.
#pragma once

#include <graft/nn/trainer.hpp>

#include "network/shard.hpp"

namespace graft::nn::detail {

/// What else changes from step to step.
struct Moment {
  Array key;
  Array coefficients;  ///< The optimiser's, as one vector.
};

/// A network's variables as a step takes them.
struct Variables {
  std::vector<Trained> changing;  ///< The trained parameters, then the buffers.
  std::vector<Array> frozen;
};

/// What comes of a step.
struct Stepped {
  Array loss;
  Array is_sound;  ///< If not, the variables are as they were.
  std::vector<Trained> changing;
};

class Recipe {
 public:
  using Changing = std::vector<Trained>;
  using Arrays = std::vector<Array>;

  Recipe(const Network& model, Loss objective, Optimizer rule, TrainerOptions settings, Group team);

  /// From the network's order, and back.
  Variables split(const std::vector<Trained>& variables) const;
  std::vector<Trained> join(const Changing& changing, const Arrays& frozen) const;
  /// The names of the trained parameters, in the order of their gradients.
  const std::vector<std::string>& trained_names() const { return trained_names_; }

  /// The arguments for the step that follows this position.
  Moment moment_at(const Position& position) const;

  /// It is sound if the loss and the next buffers are finite, and the gradients usable.
  Stepped step(const Changing& changing, const Arrays& frozen, const Batch& batch,
               const Moment& moment) const;
  /// The outputs, and the next buffers.
  std::pair<Array, Arrays> forward(const Changing& changing, const Arrays& frozen,
                                   const Array& inputs, const Array& key) const;
  /// The gradients of the trained parameters, and then that of the inputs.
  Arrays backward(const Changing& changing, const Arrays& frozen, const Array& inputs,
                  const Array& key, const Array& output_gradient) const;
  /// Whether the gradients are usable, and the variables after the update if they are.
  std::pair<Array, Changing> update(const Changing& changing, const Arrays& gradients,
                                    const Moment& moment) const;

  /// Gives the names and roles. It holds no values, so that a step may write over them.
  const Network network;
  const Loss loss;
  const Optimizer optimizer;
  const TrainerOptions options;
  const Group group;

 private:
  Arrays parameters_of(const Changing& changing) const;
  Arrays buffers_of(const Changing& changing) const;
  /// The outputs for this process's inputs. `changing` gets the next buffers.
  Array run(const Arrays& parameters, Changing& changing, const Arrays& frozen, const Array& inputs,
            const Array& key, const Shard& shard) const;
  Changing updated(Changing changing, Arrays gradients, const Moment& moment) const;

  std::vector<std::size_t> changing_positions_;  ///< Among the network's variables.
  std::vector<std::size_t> frozen_positions_;
  std::vector<std::string> trained_names_;
  bool has_float64_ = false;
};

}  // namespace graft::nn::detail
