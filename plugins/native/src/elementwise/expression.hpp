#pragma once

#include <graft/capabilities/map_program.hpp>
#include <optional>

#include "machine.hpp"
#include "simd/chain_routines.hpp"

namespace graft::native {

/// A Map program made ready to schedule: loops chosen, products fused with sums, dead values
/// marked, and values that are the same everywhere found.
struct Expression {
  enum class Kind { input, constant, position, computed };

  struct Value {
    Kind kind = Kind::computed;
    Index bytes = 0;
    bool uniform = false;
    int readers = 0;           ///< Zero for a dead value. An output counts as a reader.
    std::size_t stream = 0;    ///< Of an input or a position.
    std::uint64_t bits = 0;    ///< Of a constant, which fills its first bytes.
    BlockLoop loop = nullptr;  ///< Of a computed value, like its arguments.
    std::vector<std::size_t> arguments{};
    bool takes_singles = false;  ///< Whether the loop reads one element of a uniform argument.
    bool is_costly = false;      ///< Whether the loop computes a function such as exp.
    std::optional<Link::Kind> link{};  ///< What it is in a chain, if it can be in one.
  };

  /// `operands` are the program's inputs, then whatever it writes.
  Expression(const MapProgram& program, std::span<const Operand> operands, const Machine& machine);

  std::vector<Value> values;
  std::vector<std::size_t> outputs;
  Shape shape;
  /// The strides of each operand, then those that count each position.
  std::vector<Strides> streams;
  ChainRoutine chain = nullptr;  ///< If every value that varies had better be a link.
  double cycles_per_element = 0;
  /// An estimate of the cache that one element of a box takes, in operands and buffers.
  Index bytes_per_element = 0;

 private:
  Value source_value(const Instruction& instruction, std::span<const Operand> operands,
                     const Machine& machine);
  Value computed_value(const MapProgram& program, const Instruction& instruction,
                       const Machine& machine) const;
  void count_readers();
  void fuse_products(const MapProgram& program, const Machine& machine);
  void keep_uniforms_single(const MapProgram& program, const Machine& machine);
  void fuse_quantising(const MapProgram& program, const Machine& machine);
  bool can_chain(const MapProgram& program) const;
  bool is_mostly_functions() const;
  void compose_functions(const MapProgram& program, const Machine& machine);
  void estimate(const MapProgram& program, const Machine& machine);
};

/// Declines a program with an opcode that is newer than this plugin.
plugin::Support support_for(const MapProgram& program);

}  // namespace graft::native
