// An interpreter for the PTX that NVRTC makes of Graft's kernels. It throws for any that it lacks.
#pragma once

#include <array>
#include <functional>
#include <graft/types/dtype.hpp>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace graft::test::ptx {

/// Such as "ld.global.v4.f32".
class Opcode {
 public:
  explicit Opcode(std::string text);

  const std::string& text() const { return text_; }
  const std::string& name() const { return parts_[0]; }
  bool has(std::string_view modifier) const;
  /// The types that it names, in order. Untyped bits count as unsigned.
  const std::vector<DType>& types() const { return types_; }

 private:
  std::string text_;
  std::vector<std::string> parts_;
  std::vector<DType> types_;
};

/// The bits of an instruction's sources, and the thread's carry flag.
struct Sources {
  std::uint64_t a, b, c, d;
  bool& carry;
};

using Arithmetic = std::function<std::uint64_t(const Sources&)>;

/// For an instruction that computes one register from others.
Arithmetic arithmetic_of(const Opcode& opcode);

/// A register's value plus a number. Register 0 holds zero, so this is also a constant.
struct Value {
  std::uint32_t slot = 0;
  std::uint64_t addend = 0;
};

struct Instruction {
  enum class Kind { compute, load, store, pack, unpack, branch, call, leave, barrier };

  Kind kind = Kind::compute;
  Value guard{0, 1};
  bool is_guard_negated = false;
  Arithmetic arithmetic{};
  /// What it writes; for a store, what it reads. For a call, the callee's result and parameters.
  std::vector<Value> elements{};
  std::array<Value, 4> sources{};
  DType type = DType::u8;
  std::string label{};
  std::size_t target = 0;  ///< The label's place, or the callee's number.
};

/// Memory that has a name. Its address is its number times kVariableSpan.
struct Variable {
  enum class Scope { thread, block, module };

  Scope scope = Scope::module;
  std::size_t offset = 0;  ///< In its scope's memory.
  std::size_t bytes = 0;
};

inline constexpr std::uint64_t kVariableSpan = 1 << 20;

struct Function {
  std::string name;
  std::size_t start = 0;
  std::vector<std::uint64_t> parameters{};  ///< Their addresses, a result's first.
  bool has_result = false;
  unsigned most_threads = 1024;
};

/// The registers that a thread is born with.
enum Special : std::uint32_t { zero, thread_number, block_number, block_size, special_count };

struct Module {
  std::vector<Instruction> code;
  std::vector<Function> functions;
  std::vector<Variable> variables{1};
  std::size_t register_count = special_count;
  /// What each scope's memory holds at first.
  std::array<std::vector<std::byte>, 3> memory;

  const Variable& variable_at(std::uint64_t address) const {
    return variables.at(address / kVariableSpan);
  }
};

Module parse(const std::string& text);

/// Gives the host's view of bytes in the device's memory, or throws.
using GlobalMemory = std::byte* (*)(std::uint64_t address, std::size_t bytes);

struct Launch {
  const Function* entry;
  unsigned blocks, threads;
  std::vector<std::vector<std::byte>> parameters;
};

/// Runs one block after another. Each thread of a block runs alone as far as the next barrier.
/// Throws for an access that is out of bounds or misaligned.
void run(const Module& module, const Launch& launch, GlobalMemory global);

}  // namespace graft::test::ptx
