#pragma once

#include "compiler/graph.hpp"

namespace graft::detail {

/// An input of an assembly.
struct Part {
  TermId assembly;
  std::size_t input;
};

/// The elementwise terms that may be computed straight into an assembly, which spares their copies.
/// Such an assembly is row-major, and is made of nothing else.
std::unordered_map<TermId, Part> parts_of(const Graph& graph);

}  // namespace graft::detail
