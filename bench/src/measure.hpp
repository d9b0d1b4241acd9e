#pragma once

#include "row.hpp"

namespace bench {

struct Timing {
  std::string name;
  double median = 0;      ///< Seconds for one call.
  double first = 0;       ///< Seconds to set up, inputs included, and do one repeat.
  double peak_bytes = 0;  ///< By how much that raised the process's resident memory.
};

struct Measurement {
  std::vector<Timing> graft;
  std::vector<Timing> peers;  ///< The fastest is first.
};

/// Compares the contenders' outputs, and throws if they differ. Then times them in turn, `rounds`
/// times over, each after the last one's threads have gone to sleep.
Measurement measure(const Row& row, std::int64_t rounds);

}  // namespace bench
