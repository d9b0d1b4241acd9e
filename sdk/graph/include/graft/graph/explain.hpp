// Ways to see inside a compiled program.
#pragma once

#include <graft/graph/program.hpp>

namespace graft {

/// A few lines for each step: its backend, who declined and why, what was fused and what moves.
std::string to_string(const Program& program);

/// The steps and the values between them, for Graphviz.
std::string to_dot(const Program& program);

/// Runs the program once, and returns each step's time as the JSON that Perfetto opens.
std::string to_trace(const Program& program, TensorList arguments);

}  // namespace graft
