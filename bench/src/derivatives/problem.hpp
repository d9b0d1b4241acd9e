// What the rows on derivatives share. All their work is in float64.
#pragma once

#include "row.hpp"

namespace bench {

using Numbers = std::span<const double>;

/// A function of `x`, which may also read `data`, at one size.
struct Problem {
  std::string name;  ///< Also that of the Python peers' work.
  std::int64_t size;
  /// Makes `x` and `data`.
  std::function<std::vector<graft::Tensor>()> inputs;
  /// About how many scalar operations the function has for each unit of size.
  std::int64_t operations = 1;

  /// Such as "derivatives: product, 1000, gradient on scalars".
  std::string row_name(std::string_view form) const;
  /// One of the variants in bench/python/LIBRARY_derivatives_work.py.
  Contender python_peer(const Context& context, std::string title, const std::string& library,
                        std::string variant) const;
};

/// Uniform within `radius` of `centre`, and the same for the same arguments.
graft::Tensor random_doubles(const graft::Shape& shape, double centre, double radius);

/// Returns the value, and fills `gradient` unless that is empty.
using ScalarWork = std::function<double(Numbers x, Numbers data, std::span<double> gradient)>;

/// Its output is the gradient, or else the value.
Runner scalar_runner(const Problem& problem, const ScalarWork& work, bool with_gradient = true);
Contender hand_written(const Problem& problem, const ScalarWork& work, bool with_gradient = true);

}  // namespace bench
