#pragma once

#include <cstddef>

namespace bench {

/// What this machine can do at best, on so many threads.
struct Ceilings {
  double operations_per_second = 0;  ///< Float32, two for each fused multiply-add.
  double bytes_per_second = 0;       ///< Of a copy too large for the caches: read plus written.
};

Ceilings measure_ceilings(std::size_t threads);

}  // namespace bench
