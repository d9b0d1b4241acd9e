// Lets a generator start from the problems of a related capability, so that both meet all of them.
#pragma once

#include <cstring>

#include "generators.hpp"

namespace graft::check {

template <class C>
struct Borrowed : Trial {
  typename C::Params params{};

  DType dtype() const { return operands.back().dtype; }
};

/// The trials that `generator` makes for capability `C`.
template <class C>
std::vector<Borrowed<C>> borrow(void (*generator)(Trials&), std::uint64_t seed) {
  Trials all(seed);
  generator(all);
  std::vector<Borrowed<C>> chosen;
  for (const Trials::Entry& entry : all.entries()) {
    if (entry.capability->id != C::id) continue;
    chosen.push_back({static_cast<const Trial&>(entry)});
    std::memcpy(&chosen.back().params, entry.params.data(), entry.params.size());
  }
  return chosen;
}

}  // namespace graft::check
