#pragma once

#include "compiler/graph.hpp"

namespace graft::detail {

/// Moves elementwise work ahead of the reshapes and transposes that part it from a product, so that
/// it can become that product's epilogue. A dense layer on [batch, sequence, features] needs this.
Graph hoist_to_products(const Graph& graph);

}  // namespace graft::detail
