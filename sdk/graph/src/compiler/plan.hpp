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

struct Control;

/// How far an operand of a loop moves at each turn, in elements.
struct Advance {
  std::int64_t stride = 0;
  bool alternates = false;  ///< Whether it moves back at every second turn.
};

/// Has either a problem or a control.
struct Step {
  Backend backend;
  std::optional<AnyProblem> problem;
  std::vector<Location> operands;
  std::vector<std::string> operations;
  std::vector<Declined> declined;
  std::shared_ptr<const Control> control{};
  std::vector<std::string> labels{};

  bool writes(std::size_t operand) const;
};

/// What a plan may assume of the tensors that it is given.
struct Interface {
  std::vector<Operand> arguments;
  std::vector<std::uint32_t> result_alignments{};  ///< Full, if there are none.
  bool copies_results = false;                     ///< Whether no step may read a result's buffer.
};

/// A result that lies where an argument did. Each keeps its buffer, and both get one tensor.
struct Donation {
  std::size_t argument, result;
};

struct Plan {
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
  std::vector<Layout> results;
  std::vector<Donation> donations{};

  /// What a backend is told of a value.
  Operand operand_at(const Location& location) const {
    const Operand& whole = buffers[location.buffer].operand;
    Operand operand(location.view);
    operand.alignment = std::min(whole.alignment, location.view.alignment());
    operand.constant = whole.constant;
    return operand;
  }
};

/// The work of a loop, which repeats one body, or of a branch, which runs one of two. The step's
/// operands are a body's arguments and results, as of the first turn, and then a branch's
/// predicate.
struct Control {
  std::string name, summary;
  std::size_t arguments;
  std::int64_t repeats = 1;
  std::vector<Advance> advances{};
  std::vector<Plan> bodies{};
};

inline bool Step::writes(std::size_t operand) const {
  if (problem) return problem->operands()[operand].is_written();
  return operand >= control->arguments &&
         operand < control->arguments + control->bodies[0].results.size();
}

inline bool share_memory(const Backend& a, const Backend& b) {
  return a == b || (a.uses_host_memory() && b.uses_host_memory());
}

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
