// The form on which the compiler's last passes work: kernels over views of buffers.
#pragma once

#include <graft/graph/program.hpp>

namespace graft::detail {

struct Buffer {
  enum class Kind { argument, constant, temporary, result };

  Kind kind;
  /// All of it. Views of the buffer count their offsets from its element (0, ..., 0).
  Operand operand;
  std::size_t position = 0;  ///< Among the arguments, or the results.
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
  std::vector<Layout> results;

  /// What a backend is told of a value.
  Operand operand_at(const Location& location) const {
    const Operand& whole = buffers[location.buffer].operand;
    Operand operand(location.view);
    operand.alignment = std::min(whole.alignment, location.view.alignment());
    operand.constant = whole.constant;
    return operand;
  }
};

/// A part of a buffer, in the tensor that holds all of it.
inline Tensor view_of(const Tensor& whole, const View& part) {
  return whole.view({part, whole.layout().offset + part.offset});
}

inline std::vector<const Tensor*> addresses_of(const std::vector<Tensor>& tensors) {
  std::vector<const Tensor*> addresses;
  addresses.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    addresses.push_back(&tensor);
  }
  return addresses;
}

}  // namespace graft::detail
