// One call of a network's layers: what lies behind their Scope.
#pragma once

#include <deque>
#include <graft/nn/scope.hpp>
#include <random>

#include "network/shard.hpp"

namespace graft::nn::detail {

/// A line of a network's summary.
struct LayerRecord {
  std::string prefix;
  std::string kind;
  Shape output{};
};

struct Pass {
  std::vector<Variable> variables{};
  /// Set while a network is being made, when a name that is not known is a new variable.
  std::mt19937_64* maker = nullptr;

  bool training = false;
  Array key{};
  std::uint64_t draws = 0;
  Shard shard{};

  bool stepping = false;
  std::deque<Array> memory{};  ///< In the order that layers ask for it; they hold references.
  std::size_t next_memory = 0;

  std::vector<LayerRecord>* records = nullptr;
};

std::vector<Array> values_of(const std::vector<Variable>& variables);

/// Throws unless the variable has this dtype and shape.
void expect_fit(const Variable& variable, DType dtype, const Shape& shape);

}  // namespace graft::nn::detail
