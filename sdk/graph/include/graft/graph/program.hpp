#pragma once

#include <graft/core/runtime.hpp>
#include <graft/graph/array.hpp>

namespace graft {

/// One kernel of a program, and how it came to be there; or a "loop" or a "cond", which the steps
/// of its bodies follow.
struct StepInfo {
  std::string capability;
  std::string backend;
  std::string operands;
  std::vector<std::string> operations;  ///< Of the graph, that it computes.
  std::vector<Declined> declined;
  std::vector<std::string> labels{};     ///< Of those operations; see `Label`.
  std::vector<std::string> transfers{};  ///< That its inputs need, if arguments start on the host.
  std::vector<std::size_t> producers{};  ///< The steps whose results it reads.
  std::vector<std::size_t> arguments{};  ///< The program's arguments that it reads.
  std::optional<std::size_t> parent{};   ///< The loop or cond in whose body it is.
  bool is_in_else = false;               ///< Whether that is the body for false.
};

/// An array that stands for an argument while a function is traced.
Array placeholder(DType dtype, const Shape& shape);

/// A graph, compiled for one runtime and one set of argument layouts: an immutable list of prepared
/// kernels. Copies share it. Callable from many threads, and may outlive the runtime.
class Program {
 public:
  /// A placeholder, and the strides and alignment of the tensors that will take its place.
  struct Parameter {
    Array placeholder;
    Operand operand;
    bool donated = false;  ///< Whether a result may take over its memory; see `consume`.
  };

  /// Throws UnsupportedError, with each backend's reason, for an operation that none can run.
  Program(const Runtime& runtime, std::span<const Parameter> parameters,
          std::span<const Array> results);

  /// Returns fresh contiguous tensors.
  std::vector<Tensor> run(TensorList arguments) const;
  /// Likewise, but a result may lie in a donated argument's memory. One that anything else can
  /// still reach is copied first.
  std::vector<Tensor> consume(std::vector<Tensor> arguments) const;
  /// Overwrites contiguous tensors that overlap nothing else. Once it has been called, this
  /// allocates nothing unless more threads call it at once than before.
  void run(TensorList arguments, TensorList results) const;

  /// Runs it once, waiting for each step, and returns the seconds that each took: in a loop's
  /// body for all its turns, and none for the loop itself.
  std::vector<double> time_steps(TensorList arguments) const;

  const std::vector<StepInfo>& steps() const;
  /// The memory that one call borrows for what lies between its arguments and its results.
  std::size_t arena_bytes() const;

 private:
  class Executor;
  std::shared_ptr<Executor> executor_;
};

}  // namespace graft
