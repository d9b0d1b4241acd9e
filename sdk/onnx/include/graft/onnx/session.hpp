#pragma once

#include <graft/graph/program.hpp>
#include <graft/onnx/model.hpp>
#include <map>
#include <utility>

namespace graft::onnx {

/// A model's inputs or outputs.
struct GRAFT_API NamedArrays : std::map<std::string, Array> {
  using map::map;
  NamedArrays() = default;
  NamedArrays(std::map<std::string, Array> arrays) : map(std::move(arrays)) {}

  /// Throws Error, with the names that there are, if this is not one of them.
  const Array& at(const std::string& name) const;
  Array& at(const std::string& name) { return const_cast<Array&>(std::as_const(*this).at(name)); }
};

/// A model on a runtime, called by its inputs' names. It compiles once for each set of shapes, and
/// again for each value of an input that decides a shape. Copies share the programs. Callable from
/// many threads.
class GRAFT_API Session {
 public:
  /// A program, and the tensors to run it on. Its results are the model's outputs, in order.
  struct GRAFT_API Call {
    Program program;
    std::vector<Tensor> tensors;

    /// `tensors`, as a program takes them.
    std::vector<const Tensor*> arguments() const;
  };

  Session(Runtime runtime, const Model& model);

  /// Every output, evaluated. An input of another dtype is converted as by io::convert. Throws
  /// ShapeError, with what the model expects, for one that is missing, misnamed or misshapen.
  NamedArrays run(const NamedArrays& inputs) const;

  /// What `run` would run.
  Call prepare(const NamedArrays& inputs) const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace graft::onnx
