// The kinds of operation that a graph is made of. The compiler knows only these.
#pragma once

#include <graft/capabilities/map_builder.hpp>
#include <graft/core/any_problem.hpp>
#include <graft/graph/array.hpp>
#include <typeinfo>

namespace graft::detail {

using Arrays = std::vector<Array>;

/// Some arrays under `vmap`. Those that vary among the members have one more axis, in front.
struct Batched {
  std::int64_t size;
  Arrays arrays;
  std::vector<bool> varies;

  /// One of the arrays, or all, with that axis whether they vary or not.
  Array spread(std::size_t i) const;
  Arrays spread() const;
  /// A member's shape, with that axis.
  Shape around(const Shape& shape) const;
};

/// What a node is or has behind it, so that a pass need not look where there is none.
enum Marks : unsigned {
  kCompound = 1,
  kVariable = 2,  ///< Anything that a derivative may come to be taken by.
};

class Operation {
 public:
  virtual ~Operation() = default;

  virtual std::string name() const = 0;

  /// Bytes that tell this operation from others of its name, so that equal work is shared.
  virtual std::string attributes() const { return {}; }

  /// What a printed formula shows of it, beside its name, its inputs and its result's shape.
  virtual std::string details() const { return {}; }

  virtual unsigned marks() const { return 0; }

  /// One input's part of the gradient, given that of `result`. An empty Array stands for zero. It
  /// must be linear in the cotangent, since forward mode is its transpose.
  virtual Array pull_back(const Array& result, const Array& cotangent, std::size_t input) const;

  /// Whether `pull_back` may give zero outright, even for a cotangent that is not finite.
  virtual bool may_mask() const { return false; }

  /// `result` for each member of a batch of its inputs, at least one of which varies.
  virtual Array batched(const Array& result, const Batched& batch) const;

  /// Null unless it is of this kind.
  template <class Kind>
  const Kind* as() const {
    if constexpr (std::is_final_v<Kind>) {
      // Several times quicker than dynamic_cast, or than comparing names. Every kind is private to
      // this library, so it has one type_info.
      return &typeid(*this) == &typeid(Kind) ? static_cast<const Kind*>(this) : nullptr;
    } else {
      return dynamic_cast<const Kind*>(this);
    }
  }
};

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

/// An argument of a function that is being traced.
struct Placeholder final : Operation {
  std::string name() const override { return "argument"; }
  unsigned marks() const override { return kVariable; }
  std::string attributes() const override { return bytes_of(static_cast<const void*>(this)); }
};

/// Frozen data.
struct Constant final : Operation {
  explicit Constant(Tensor data) : tensor(std::move(data)) {}
  std::string name() const override { return "constant"; }
  std::string attributes() const override { return bytes_of(static_cast<const void*>(this)); }

  Tensor tensor;
};

/// Rearranges its one input.
class Rearrangement : public Operation {
 public:
  /// The result as a view of the input's memory, or nothing if that must be contiguous first.
  virtual std::optional<View> apply(const View& input, const Shape& shape) const = 0;
};

/// Its one input, with all the work behind that on a backend of the user's choice.
struct Pin final : Operation {
  explicit Pin(std::string_view chosen) : backend(chosen) {}
  std::string name() const override { return "on"; }
  std::string attributes() const override { return backend; }
  Array pull_back(const Array& /*y*/, const Array& dy, std::size_t /*input*/) const override {
    return dy;
  }
  Array batched(const Array& result, const Batched& batch) const override;
  std::string details() const override { return backend; }

  std::string backend;
};

/// Copies each input, in order, into a part of the result.
class Assembly : public Operation {
 public:
  virtual View part(const View& whole, std::size_t input) const = 0;
};

/// Runs on a backend.
class Computation : public Operation {
 public:
  /// `operands` are the inputs and then the result.
  virtual AnyProblem problem(std::vector<Operand> operands) const = 0;

  /// The same value from simpler operations, or an empty Array if there are none.
  virtual Array lower(std::span<const Array> /*inputs*/, const Shape& /*shape*/) const {
    return {};
  }

  /// By default, elementwise work stays as it is, and other work is that of its lowering.
  Array batched(const Array& result, const Batched& batch) const override;

  /// How many leading axes of every operand are a batch, which may be run one member at a time.
  virtual std::size_t batch_rank(const Shape& /*result*/) const { return 0; }

  /// Whether there is a capability for this followed by an epilogue, and its problem. `operands`
  /// are this one's inputs, the epilogue's after its first, and the result.
  virtual bool takes_epilogue() const { return false; }
  virtual AnyProblem problem_before(const MapProgram& epilogue,
                                    std::span<const Operand> operands) const;

  /// How many instructions `emit` adds, or 0 if this cannot be part of a Map.
  virtual std::size_t map_length() const { return 0; }
  virtual MapValue emit(MapBuilder& builder, std::span<const MapValue> inputs, DType dtype) const;
};

/// A computation that takes a Map program in place of its input.
class TakesPrologue : public Computation {
 public:
  /// `operands` are the program's inputs and then the result.
  virtual AnyProblem problem_with(const MapProgram& prologue,
                                  std::vector<Operand> operands) const = 0;

  AnyProblem problem(std::vector<Operand> operands) const final {
    const MapProgram prologue = identity_program(operands[0].dtype);
    return problem_with(prologue, std::move(operands));
  }
};

}  // namespace graft::detail
