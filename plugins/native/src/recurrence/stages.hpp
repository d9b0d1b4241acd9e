#pragma once

#include <graft/capabilities/recurrence.hpp>

#include "machine.hpp"
#include "recurrence/scalar_loops.hpp"

namespace graft::native {

/// A recurrence's step, reordered to run on a block of steps at a time. Only the instructions on a
/// cycle through the carries have to take the steps in turn; the others are vectorised along them.
///
/// Each value has a buffer of `[1 + steps][width]` elements. A carry is its next value's buffer,
/// read one row earlier.
struct Stages {
  /// Row 0 of a value. Its rows are `width * bytes` apart.
  struct Place {
    Index offset = 0;
    Index bytes = 0;
  };

  struct Action {
    BlockLoop loop = nullptr;
    Place result{};
    std::array<Place, 3> arguments{};
    SingleStep single = nullptr;  ///< If there is one, it takes the loop's place.
  };

  struct Stage {
    std::vector<Action> actions;
    bool stepwise = false;  ///< If not, each action covers the whole block.
    Place latest{};  ///< The value that the single steps find in a register when a block starts.
  };

  struct Constant {
    Place place;
    std::uint64_t bits;
  };

  /// A block is `steps` by `width` elements.
  Stages(const Recurrence::Params& params, Index steps, Index width, const Machine& machine);

  std::vector<Stage> stages;
  std::vector<Constant> constants;
  std::vector<Place> inputs;  ///< Of the step: the carries, then the sequences.
  std::vector<Place> kept;
  Index buffer_bytes = 0;
};

}  // namespace graft::native
