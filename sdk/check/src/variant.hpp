#pragma once

#include <graft/check/trials.hpp>
#include <graft/core/view.hpp>

#include "random.hpp"

namespace graft::check {

/// An operand's strides.
enum class Arrangement {
  dense,
  transposed,     ///< The last two axes are swapped in memory.
  channels_last,  ///< Axis 1 is the innermost.
  padded,         ///< Each row and plane is followed by a gap.
  stepped,        ///< So is each element.
  reversed,       ///< Every stride is negative.
  mixed,          ///< Each axis has a random place, gap and direction.
  preferred,      ///< The order that the backend's query names.
};

/// Where the operands lie.
enum class Placement {
  guarded,     ///< Each is fully aligned between guard zones, in a tensor of its own.
  offset,      ///< Likewise, but one element further on.
  page_end,    ///< Each ends where a protected page of host memory starts.
  page_start,  ///< Each starts where one ends.
  /// Those of one dtype share a tensor. Reading the output back from a device's own memory then
  /// brings the inputs too, which shows whether they were changed there.
  one_buffer,
};

/// One way to lay out and run a trial.
struct Variant {
  static constexpr std::uint32_t kAll = ~0U;

  std::string_view name;
  Coverage group;
  Arrangement arrangement = Arrangement::dense;
  std::uint32_t arranged = kAll;  ///< Bit i is set if operand i has it. The others are dense.
  Placement placement = Placement::guarded;
  std::uint32_t constant = 0;  ///< Bit i is set if operand i is frozen, provided it is only read.
  std::optional<std::size_t> in_place{};  ///< The input that the last operand is written over.
  bool broadcast = false;
  int rounds = 1;  ///< How often each thread runs the one kernel, each time on fresh tensors.
  int threads = 1;
  bool replayed = false;  ///< Whether each round replays one recording of the call.

  /// Whether the trial asks for it, and it is valid and differs from the dense one.
  bool suits(const Trials::Entry& trial) const;
};

std::span<const Variant> variants();

/// A view whose lowest element is at offset 0. `preferred` is empty if the backend names no order.
View arrange(const Layout& dense, Arrangement arrangement, const Axes& preferred, Random& random);

}  // namespace graft::check
