#pragma once

#include <graft/nn/layer.hpp>

namespace graft::nn {

/// A layer with values for its variables. It is a layer itself: as part of another network it
/// starts with its present values, and keeps frozen what is frozen. Copies are independent.
class Network {
 public:
  /// Makes the variables for inputs like `batch`, whose values and batch size do not matter. One
  /// seed gives the same values on every backend.
  Network(Layer layer, const Array& batch, std::uint64_t seed = 0);

  /// The output in evaluation mode. A compiled function keeps the present values as constants.
  Array operator()(const Array& x) const { return apply(values(), x); }
  /// The output as part of another network.
  Array operator()(const Array& x, const Scope& scope) const;
  /// The output in evaluation mode with other values: the form to differentiate or to compile.
  Array apply(const std::vector<Array>& values, const Array& x) const;

  struct Applied {
    Array output;
    std::vector<Array> values;  ///< With the buffers updated.
  };
  /// Likewise in training mode, whose random numbers follow from the key.
  Applied apply_in_training(const std::vector<Array>& values, const Array& x,
                            const Array& key) const;

  const Layer& layer() const { return layer_; }
  /// In the order of their first use.
  const std::vector<Variable>& variables() const { return variables_; }
  std::vector<Array> values() const;
  /// Throws if there is no variable of this name.
  const Array& operator[](const std::string& name) const;

  /// Throws, and changes nothing, unless the value has the dtype and shape of the one it replaces.
  void set(const std::string& name, Array value);
  /// Likewise for them all.
  void set_values(const std::vector<Array>& values);

  /// Keeps training from changing a parameter, such as "0.bias", or all of a part, such as "0", or
  /// with no name all the network. Throws if there is none.
  void freeze(const std::string& part = "") { set_role(part, Role::frozen); }
  void unfreeze(const std::string& part = "") { set_role(part, Role::trained); }

 private:
  friend std::string to_string(const Network& network);

  std::vector<Variable> with_values(const std::vector<Array>& values) const;
  std::size_t position_of(const std::string& name) const;
  void set_role(const std::string& part, Role role);

  Layer layer_;
  Array input_;  ///< A placeholder like the batch that it was made for.
  std::vector<Variable> variables_;
};

/// A table of the layers, with the output's shape and the number of parameters of each.
std::string to_string(const Network& network);

}  // namespace graft::nn
