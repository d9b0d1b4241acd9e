// What the rows on derivatives share. All their work is in float64.
#pragma once

#include "row.hpp"

namespace bench {

using Numbers = std::span<const double>;

/// What the contenders on scalars work on.
struct Buffers {
  std::vector<graft::Tensor> inputs;
  Numbers x, data;
  std::vector<double> gradient;
};

/// A function of `x`, which may also read `data`, at one size.
struct Problem {
  std::string name;  ///< Also that of the Python peers' work.
  std::int64_t size;
  /// Makes `x` and `data`.
  std::function<std::vector<graft::Tensor>()> inputs;
  /// About how many scalar operations the function has for each unit of size.
  std::int64_t operations = 1;
  /// Shared while a row runs.
  std::shared_ptr<std::weak_ptr<Buffers>> buffers = std::make_shared<std::weak_ptr<Buffers>>();

  /// Such as "derivatives: product, 1000, gradient on scalars".
  std::string row_name(std::string_view form) const;
  /// One of the variants in bench/python/LIBRARY_derivatives_work.py.
  Contender python_peer(const Context& context, std::string title, const std::string& library,
                        std::string variant) const;
};

/// Uniform within `radius` of `centre`, and the same for the same arguments.
graft::Tensor random_doubles(const graft::Shape& shape, double centre, double radius);

/// Returns the value, and may fill `gradient`.
using ScalarWork = std::function<double(Numbers x, Numbers data, std::span<double> gradient)>;

struct ScalarWay {
  ScalarWork work;
  bool with_gradient = true;  ///< The output is the gradient, or else the value.
  std::function<void(const Buffers&)> prepare = [](const Buffers& /*buffers*/) {};
};

/// Its first call's time and its peak memory leave out the inputs and the gradient. It starts with
/// no tape in store.
Contender scalar_contender(std::string name, const Problem& problem, const ScalarWay& way);

}  // namespace bench
