#pragma once

#include "elementwise/expression.hpp"
#include "elementwise/tiling.hpp"

namespace graft::native {

/// What to do, once and then for each box, to evaluate an expression, and where each value lives.
/// Values are used in place where an operand is dense, and otherwise go through a buffer.
struct Schedule {
  /// The place of a value: an operand's part of the current box, a buffer or a constant.
  struct Location {
    enum class Kind { operand, buffer, constant } kind;
    std::uint64_t where;  ///< An offset in bytes into the buffers, or a constant's bits.
  };

  struct Action {
    enum class Kind {
      compute,
      chain,    ///< Stands for all the computations of a box.
      spread,   ///< Fills a buffer with a uniform value.
      gather,   ///< From `stream`, unless the buffer holds these elements already.
      scatter,  ///< To `stream`.
      move,     ///< From the operand `result` to `stream`, with no buffer between.
      count,    ///< Writes the offsets of `stream`.
    } kind;
    std::size_t result = 0;
    std::array<std::size_t, 3> arguments{};
    BlockLoop loop = nullptr;
    CopyRoutine copy = nullptr;
    std::size_t stream = 0;
    Index bytes = 0;
    Link::Kind link{};  ///< With `arity`, for a computation that is to become a link.
    std::size_t arity = 0;
  };

  struct Chain {
    ChainRoutine routine = nullptr;
    Index bytes = 0;  ///< Of an element.
    bool by_rows = false;
    Index sum_lanes = 0;  ///< If not zero, the result is so many sums for each row.
    std::vector<Link> links{};
    /// The locations that move from one row to the next, each with its step in bytes.
    std::vector<std::pair<std::size_t, Index>> row_steps{};
  };

  /// Each value has at most two locations, and each operand one.
  static constexpr std::size_t kMaxOperands = GRAFT_MAP_MAX_INPUTS + GRAFT_MAP_MAX_OUTPUTS;
  static constexpr std::size_t kMaxLocations = kMaxOperands + 2 * GRAFT_MAP_MAX_INSTRUCTIONS;

  std::vector<Location> locations;  ///< The first are the operands'.
  std::vector<Index> operand_bytes;
  std::vector<std::size_t> moving_operands;      ///< Those whose address depends on the box.
  std::vector<std::size_t> prefetched_operands;  ///< Dense ones that come from far away.
  std::vector<Action> once, each_box;
  Chain chain;
  Index buffer_bytes = 0;
  std::size_t result = 0;  ///< The location of the first output.
};

enum class Outputs {
  stored,  ///< In the last operands.
  kept,    ///< The one output is left for the caller. An input may be left with gaps between rows.
  summed,  ///< Likewise, but a chain may leave only a vector of sums for each row.
};

Schedule schedule(const Expression& expression, const Tiling& tiling,
                  std::span<const Operand> operands, Outputs outputs, const Machine& machine);

/// How many elements a box of this expression should hold.
Index box_elements(const Expression& expression, const Machine& machine);

}  // namespace graft::native
