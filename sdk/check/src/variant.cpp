#include "variant.hpp"

#include <algorithm>

namespace graft::check {
namespace {

using enum Arrangement;
using enum Placement;

constexpr std::uint32_t kFirst = 1;
constexpr std::uint32_t kSecond = 2;  // Weights, where there are any.
constexpr std::uint32_t kAll = Variant::kAll;

constexpr Variant kVariants[] = {
    {"dense", kDense},
    {.name = "page_end", .group = kDense, .placement = page_end},

    {"preferred", kLayouts, preferred},
    {"preferred_constant", kLayouts, preferred, kAll, guarded, kSecond},
    {"transposed", kLayouts, transposed},
    {"transposed_first", kLayouts, transposed, kFirst},
    {"transposed_second", kLayouts, transposed, kSecond},
    {"transposed_constant", kLayouts, transposed, kSecond, page_end, kSecond},
    {"transposed_page_end", kLayouts, transposed, kFirst | kSecond, page_end},
    {"channels_last", kLayouts, channels_last},
    {"channels_last_page_end", kLayouts, channels_last, ~kSecond, page_end},
    {.name = "constant_first", .group = kLayouts, .constant = kFirst},
    {.name = "constant_second", .group = kLayouts, .constant = kSecond},

    {.name = "offset", .group = kViews, .placement = offset},
    {.name = "page_start", .group = kViews, .placement = page_start},
    {.name = "one_buffer", .group = kViews, .placement = one_buffer},
    {"padded", kViews, padded},
    {"stepped", kViews, stepped, kAll, page_end},
    {"reversed", kViews, reversed},
    {"mixed", kViews, mixed, kAll, offset},
    {"mixed_constant", kViews, mixed, kAll, guarded, kAll},
    {.name = "broadcast", .group = kViews, .placement = page_end, .broadcast = true},
    {.name = "in_place", .group = kViews, .in_place = 0},
    {.name = "in_place_second", .group = kViews, .in_place = 1},
    {.name = "in_place_mixed", .group = kViews, .arrangement = mixed, .in_place = 0},

    {.name = "twice", .group = kThreads, .rounds = 2},
    {.name = "twice_constant", .group = kThreads, .constant = kSecond, .rounds = 2},
    {.name = "threads", .group = kThreads, .rounds = 4, .threads = 3},
    {.name = "replayed", .group = kThreads, .rounds = 2, .replayed = true},
    {.name = "replayed_constant", .group = kThreads, .constant = kSecond, .replayed = true},
};

Axes order_of(std::size_t rank, Arrangement arrangement, Random& random) {
  Axes order = Dims::iota(rank);
  if (rank < 2) return order;
  if (arrangement == transposed) std::swap(order[rank - 2], order[rank - 1]);
  if (arrangement == channels_last) std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  if (arrangement == mixed) {
    for (std::size_t i = rank - 1; i > 0; --i) {
      std::swap(order[i], order[random.bits() % (i + 1)]);
    }
  }
  return order;
}

}  // namespace

std::span<const Variant> variants() { return kVariants; }

bool Variant::suits(const Trials::Entry& trial) const {
  const std::vector<Data>& operands = trial.operands;
  const std::size_t rank = operands[0].shape.size();
  if ((trial.coverage & group) == 0) return false;
  if ((arranged == kSecond || constant == kSecond) && !trial.only_reads(1)) return false;
  if (arrangement == transposed && rank < 2) return false;
  if (arrangement == channels_last && rank < 3) return false;
  if (!in_place) return true;
  if (!trial.capability->in_place || !trial.only_reads(*in_place)) return false;
  const Data& input = operands[*in_place];
  return input.dtype == operands.back().dtype && input.shape == operands.back().shape &&
         !input.stored;
}

View arrange(const Layout& dense, Arrangement arrangement, const Axes& preferred, Random& random) {
  const Axes order = preferred.empty() ? order_of(dense.rank(), arrangement, random) : preferred;
  const auto has = [&](Arrangement trait) {
    return arrangement == trait || (arrangement == mixed && random.chance(0.3));
  };
  View view{dense};
  std::int64_t stride = has(stepped) ? 3 : 1;
  for (std::size_t i = order.size(); i-- > 0;) {
    const std::int64_t extent = dense.shape[order[i]];
    const bool backwards = has(reversed);
    view.strides[order[i]] = backwards ? -stride : stride;
    if (backwards) view.offset += stride * (extent - 1);
    stride = stride * extent + (has(padded) ? random.whole(1, 5) : 0);
  }
  return view;
}

}  // namespace graft::check
