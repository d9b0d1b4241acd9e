#pragma once

#include "node.hpp"

namespace graft::detail {

/// A graph that depends on nothing but its parameters and literals: a function that has been
/// traced.
class Body {
 public:
  /// The parameters are placeholders.
  Body(Arrays parameters, Arrays results);

  const Arrays& parameters() const { return parameters_; }
  const Arrays& results() const { return results_; }
  /// The parameters, then all else that is behind the results, each after its inputs.
  const Arrays& values() const { return values_; }
  bool holds(const Array& value) const { return numbers_.find(value) != nullptr; }
  std::size_t number_of(const Array& value) const { return numbers_.at(value); }
  const std::string& fingerprint() const { return fingerprint_; }

  /// Some of its values, for these arguments.
  Arrays apply(std::span<const Array> wanted, Arrays arguments) const;
  /// By parameter: whether these values depend on it.
  std::vector<bool> parameters_behind(std::span<const Array> wanted) const;

 private:
  Arrays parameters_, results_, values_;
  NodeMap<std::size_t> numbers_;
  std::string fingerprint_;
};

/// A body whose last parameters stand for the arrays that it has captured.
struct Closure {
  Body body;
  Arrays captured;
};

/// Captures all that does not depend on the parameters, which may be any arrays.
Closure close_over(std::span<const Array> parameters, std::span<const Array> results);

/// Captures data, and all that is older than the node with this serial number, but for the work of
/// `earlier`: a body from which this one is made, or null.
Closure close_since(std::uint64_t serial, std::span<const Array> parameters,
                    std::span<const Array> results, const Body* earlier = nullptr);

}  // namespace graft::detail
