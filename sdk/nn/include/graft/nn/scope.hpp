#pragma once

#include <graft/graph/reductions.hpp>

namespace graft::nn {

namespace detail {
struct Pass;
}

/// How a variable gets its first values.
struct Initial {
  enum class Kind { uniform, normal };

  Kind kind = Kind::uniform;
  double centre = 0;
  double spread = 0;  ///< Half of a uniform range, or a normal deviation.

  static Initial constant(double value) { return {Kind::uniform, value, 0}; }
  static Initial uniform(double low, double high) {
    return {Kind::uniform, (low + high) / 2, (high - low) / 2};
  }
  static Initial normal(double mean, double deviation) { return {Kind::normal, mean, deviation}; }
};

/// What changes a variable in training.
enum class Role {
  trained,  ///< The optimiser.
  frozen,   ///< Nothing.
  buffer,   ///< Its layer, as with a running mean.
};

/// One array of a network, under the name that PyTorch's `state_dict` gives it.
struct Variable {
  std::string name;
  Role role;
  Array value;
};

/// All that a layer may ask of its network, for one call. The first use of a network makes its
/// variables, from the shapes that reach each layer; later uses look them up. Asking twice for one
/// name gives one variable.
class Scope {
 public:
  explicit Scope(detail::Pass& pass);

  /// A float array that the optimiser trains.
  Array parameter(const std::string& name, DType dtype, const Shape& shape, Initial initial) const;
  /// An array that is saved with the parameters, and that only `update` changes.
  Array buffer(const std::string& name, DType dtype, const Shape& shape, Initial initial) const;
  /// Gives a buffer its next value, which a training step keeps.
  void update(const std::string& name, const Array& value) const;
  /// Makes a variable that starts with this role and value, unless there is one of that name.
  void adopt(const Variable& variable) const;

  /// Whether this is a training step, and not an evaluation.
  bool training() const { return training_; }
  /// Float32 from 0 up to 1, new at each call and step. Axis 0 is the batch, and an example gets
  /// the same numbers however many processes share the batch.
  Array uniform(const Shape& shape) const;
  /// Likewise, with mean 0 and variance 1.
  Array normal(const Shape& shape) const;
  /// The mean over axes that include the batch, kept at extent 1, and over all the processes.
  Array batch_mean(const Array& x, const Over& over) const;
  /// What a count that grows with this process's examples comes to over all the processes.
  std::int64_t batch_count(std::int64_t count) const;

  /// Whether the input is only the next part of a sequence, as in a Stepper.
  bool stepping() const;
  /// A layer's memory of the sequence so far, which is `start` at its beginning. Assign to it what
  /// the next part should find.
  Array& memory(const Array& start) const;

  /// The scope of a part, whose variables are named "NAME.weight" and so on.
  Scope operator/(const std::string& name) const;
  /// This scope, in which new parameters are frozen.
  Scope frozen() const;
  /// This scope, in which `training` is false.
  Scope evaluating() const;

 private:
  friend class Layer;

  detail::Pass* pass_;
  std::string prefix_;
  bool training_;
  bool frozen_ = false;
};

}  // namespace graft::nn
