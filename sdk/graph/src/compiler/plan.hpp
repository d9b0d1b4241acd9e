// The form on which the compiler's last passes work: kernels over views of buffers.
#pragma once

#include <graft/graph/program.hpp>

namespace graft::detail {

struct Buffer {
  enum class Kind { argument, constant, temporary, result };

  Kind kind;
  /// All of it. Views of the buffer count their offsets from its element (0, ..., 0).
  Operand operand;
  std::size_t argument = 0;  ///< Which one it is.
  Tensor constant{};
  std::optional<Backend> home{};  ///< The backend that writes a temporary.
};

/// Where a value lies.
struct Location {
  std::size_t buffer = 0;
  View view{};

  friend bool operator==(const Location&, const Location&) = default;
};

struct Step {
  Backend backend;
  AnyProblem problem;
  std::vector<Location> operands;
  std::vector<std::string> operations;
  std::vector<Declined> declined;
};

struct Plan {
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
  std::vector<Location> results;

  /// What a backend is told of a value.
  Operand operand_at(const Location& location) const {
    const Operand& whole = buffers[location.buffer].operand;
    Operand operand(location.view);
    operand.alignment = std::min(whole.alignment, location.view.alignment());
    operand.constant = whole.constant;
    return operand;
  }
};

}  // namespace graft::detail
