#pragma once

#include <graft/nn/layer.hpp>

namespace graft::nn {

struct AttentionOptions {
  bool causal = false;  ///< Whether a position sees only itself and those before it.
  double dropout = 0;   ///< Of the attention weights, in training.
  bool bias = true;
};

/// Multi-head self-attention on [batch, time, features]. The heads must divide the features.
Layer attention(std::int64_t heads, const AttentionOptions& options = {});

/// What a query attends to.
struct Attended {
  Array source;     ///< [batch, time, features], which gives the keys and the values.
  Array visible{};  ///< If given, bools that broadcast to [batch, heads, queries, time].
};

/// The same with another source or a mask, for use in a layer of your own. A query that sees
/// nothing gets only the output's bias.
Array attend(const Array& queries, const Attended& attended, const Scope& scope, std::int64_t heads,
             const AttentionOptions& options = {});

}  // namespace graft::nn
