#pragma once

#include <graft/nn/layer.hpp>

namespace graft::nn {

/// A layer with values for its parameters.
class Network {
 public:
  /// Makes the parameters for inputs like `batch`, whose values and batch size do not matter. One
  /// seed gives the same values on every machine and backend.
  Network(Layer layer, const Array& batch, std::uint64_t seed = 0);

  /// The output with the network's own parameters, which a compiled function keeps as constants.
  Array operator()(const Array& x) const { return apply(parameters_, x); }
  /// The output with others, in the order of `names`: the form to differentiate or to compile.
  Array apply(const std::vector<Array>& parameters, const Array& x) const;

  const std::vector<std::string>& names() const { return names_; }
  const std::vector<Array>& parameters() const { return parameters_; }
  /// Throws, and changes nothing, unless each has the dtype and shape of the one that it replaces.
  void set_parameters(std::vector<Array> parameters);

 private:
  void check(const std::vector<Array>& parameters) const;

  Layer layer_;
  std::vector<std::string> names_;
  std::vector<Array> parameters_;
};

}  // namespace graft::nn
