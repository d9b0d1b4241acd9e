// Asks for the next part of a stream. The CPU's own prefetcher keeps up with a loop that only
// loads, but not with one that stops now and then to compute.
#pragma once

#include <cstddef>

namespace graft::native {

/// More than arrives from the last cache while one line is on its way.
inline constexpr std::ptrdiff_t kAheadBytes = 2048;

/// What lies ahead need not exist, since a prefetch never faults.
[[gnu::always_inline]] inline void fetch_ahead(const void* now) {
  __builtin_prefetch(static_cast<const std::byte*>(now) + kAheadBytes);
}

}  // namespace graft::native
