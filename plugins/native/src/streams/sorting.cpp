#include "streams/sorting.hpp"

#include <bit>
#include <functional>
#include <numeric>

namespace graft::native {
namespace {

std::size_t axis_of(const Problem<Argsort>& problem) {
  return resolve_axis(problem.params.axis, problem.x.rank());
}

/// Both operands in rows along the axis. Narrow integers are widened.
std::vector<Layout> in_rows(const Problem<Argsort>& problem) {
  const auto axis = static_cast<Index>(axis_of(problem));
  Axes order = Dims::iota(problem.x.rank());
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
  const DType given = problem.x.dtype;
  const DType dtype = is_float(given) || given == DType::u64 ? given : DType::i64;
  return {Layout::dense(dtype, problem.x.shape, order),
          Layout::dense(DType::i64, problem.positions.shape, order)};
}

/// A radix sort, which keeps the order of equals. Returns where the result lies: in `items` or
/// `spare`.
const Ranked* sorted(std::span<Ranked> items, Ranked* spare) {
  const auto [least, greatest] = std::ranges::minmax(items, {}, &Ranked::key);
  const auto first = static_cast<std::uint64_t>(least.key);
  const auto bits = std::bit_width(greatest.key - first);
  for (int shift = 0; shift < bits; shift += 8) {
    const auto digit = [&](const Ranked& item) { return (item.key - first) >> shift & 255; };
    std::array<Index, 256> places{};
    for (const Ranked& item : items) {
      ++places[digit(item)];
    }
    std::exclusive_scan(places.begin(), places.end(), places.begin(), Index{0});
    for (const Ranked& item : items) {
      spare[places[digit(item)]++] = item;
    }
    items = {std::exchange(spare, items.data()), items.size()};
  }
  return items.data();
}

/// Leaves the best `wanted` in the order that they came in, and returns the last one's key.
std::int64_t keep_best(Sieve& sieve, Index wanted, Ranked* spare) {
  const std::span kept(sieve.kept, sieve.count);
  const std::span copy(spare, sieve.count);
  std::ranges::copy(kept, spare);
  std::ranges::nth_element(copy, copy.begin() + wanted - 1, {}, &Ranked::key);
  const std::int64_t last = copy[wanted - 1].key;
  Index ties = std::ranges::count(copy.first(wanted), last, &Ranked::key);
  Index count = 0;
  for (const Ranked item : kept) {
    kept[count] = item;
    ties -= item.key == last ? 1 : 0;
    count += item.key < last || (item.key == last && ties >= 0) ? 1 : 0;
  }
  sieve.count = count;
  return last;
}

}  // namespace

ArgsortKernel::ArgsortKernel(const Problem& problem, const Machine& machine)
    : ArgsortKernel(problem, in_rows(problem), machine) {}

ArgsortKernel::ArgsortKernel(const Problem& problem, const std::vector<Layout>& rows,
                             const Machine& machine)
    : host_(machine.host),
      restaging_(problem.operands, rows, machine),
      streams_(machine.streams()),
      sift_(machine.streams().sift(rows[0].dtype)),
      descending_(problem.params.descending != 0),
      length_(problem.x.shape[axis_of(problem)]),
      wanted_(problem.positions.shape[axis_of(problem)]),
      row_count_(problem.x.size() / length_),
      row_bytes_(length_ * bytes_of(rows[0].dtype)),
      room_(std::min(2 * wanted_, length_)),
      slot_bytes_(2 * (room_ + kSieveOverflow) * static_cast<Index>(sizeof(Ranked))) {
  // Each doubling of the length brings about as many winners again.
  constexpr double kCyclesPerWinner = 60;
  const auto doublings = static_cast<Index>(std::bit_width<std::uint64_t>(length_ / wanted_));
  const double cycles = kCyclesPerWinner * static_cast<double>(row_count_ * wanted_ * doublings) +
                        static_cast<double>(problem.x.size()) / 4;
  task_count_ =
      std::min({machine.task_count(cycles), static_cast<Index>(host_.thread_count()), row_count_});
}

std::size_t ArgsortKernel::workspace_bytes() const {
  return restaging_.workspace_bytes(slots_bytes(slot_bytes_, task_count_));
}

void ArgsortKernel::run(const Call& call) const {
  restaging_.run(call, [&](const Restaging::Addresses& at, std::byte* scratch) {
    host_.parallel_for(task_count_, [&](Index task, std::size_t /*slot*/) {
      const Range rows = Range{0, row_count_}.part(task, task_count_);
      for (Index row = rows.first; row < rows.last; ++row) {
        sort_row(at[0] + row * row_bytes_, reinterpret_cast<std::int64_t*>(at[1]) + row * wanted_,
                 reinterpret_cast<Ranked*>(scratch + task * slot_pitch(slot_bytes_)));
      }
    });
  });
}

void ArgsortKernel::sort_row(const std::byte* x, std::int64_t* positions, Ranked* scratch) const {
  Ranked* const spare = scratch + room_ + kSieveOverflow;
  Sieve sieve{.length = length_, .descending = descending_, .kept = scratch, .room = room_};
  while (sieve.next < length_) {
    sift_(x, sieve);
    if (sieve.count == wanted_) continue;
    const std::int64_t last = keep_best(sieve, wanted_, spare);
    if (last == std::numeric_limits<std::int64_t>::min()) break;
    sieve.bound = last - 1;  // A later element loses a tie.
  }
  if (streams_.sort_few(scratch, wanted_, positions)) return;
  const Ranked* const winners = sorted({scratch, scratch + wanted_}, spare);
  std::transform(winners, winners + wanted_, positions, std::mem_fn(&Ranked::position));
}

}  // namespace graft::native
