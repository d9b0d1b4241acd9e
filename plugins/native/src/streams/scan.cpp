#include "streams/scan.hpp"

namespace graft::native {
namespace {

// A few microseconds' work, which hides a call and still shares out evenly.
constexpr Index kChunk = 8192;

}  // namespace

ScanKernel::ScanKernel(const Problem& problem, const Machine& machine)
    : host_(machine.host),
      routines_(machine.streams().scan(static_cast<Reduction>(problem.params.reduction),
                                       problem.x.dtype)),
      bytes_(bytes_of(problem.x.dtype)),
      restaging_(problem.operands, problem.y.axis_order(), machine),
      lines_(problem.y.shape, problem.y.axis_order(),
             resolve_axis(problem.params.axis, problem.y.rank())),
      chunk_count_(divide_up(lines_.length, kChunk)) {
  constexpr double kCyclesPerElement = 0.5;
  task_count_ = machine.task_count(kCyclesPerElement * static_cast<double>(problem.y.size()));
  const auto threads = static_cast<Index>(host_.thread_count());
  // Sharing a row reads most of it twice, so it pays only if most threads would have no row.
  shares_rows_ = lines_.inner == 1 && 2 * lines_.outer <= threads && chunk_count_ > threads;
  if (shares_rows_) return;
  // Threads that shared narrower strips would fight over the cache lines at their edges.
  const Index strips = divide_up(lines_.inner, kScanColumns);
  strip_width_ = round_up(divide_up(lines_.inner, strips), kCacheLine / bytes_);
  strip_count_ = divide_up(lines_.inner, strip_width_);
  task_count_ = std::min(task_count_, lines_.outer * strip_count_);
}

std::size_t ScanKernel::workspace_bytes() const {
  return restaging_.workspace_bytes(shares_rows_ ? chunk_count_ * sizeof(ScanTotal) : 0);
}

void ScanKernel::run(const Call& call) const {
  restaging_.run(call, [&](const Restaging::Addresses& at, std::byte* scratch) {
    if (shares_rows_) {
      for (Index row = 0; row < lines_.outer; ++row) {
        const Index offset = row * lines_.length * bytes_;
        share_row({at[0] + offset, at[1] + offset}, reinterpret_cast<ScanTotal*>(scratch));
      }
      return;
    }
    host_.parallel_for(task_count_, [&](Index task, std::size_t /*slot*/) {
      const Range pieces = Range{0, lines_.outer * strip_count_}.part(task, task_count_);
      if (lines_.inner == 1 && chunk_count_ == 1) {
        const Index offset = pieces.first * lines_.length * bytes_;
        routines_.rows(at[0] + offset, at[1] + offset, pieces.size(), lines_.length);
        return;
      }
      for (Index piece = pieces.first; piece < pieces.last; ++piece) {
        scan_piece({at[0], at[1]}, piece);
      }
    });
  });
}

void ScanKernel::scan_piece(Row first, Index piece) const {
  if (lines_.inner == 1) {
    const Index offset = piece * lines_.length * bytes_;
    scan_chunks({first.x + offset, first.y + offset}, {0, chunk_count_}, routines_.identity);
    return;
  }
  const Range strip =
      Range{0, lines_.inner}.piece(piece % strip_count_ * strip_width_, strip_width_);
  const Index offset = (piece / strip_count_ * lines_.length * lines_.inner + strip.first) * bytes_;
  routines_.columns(first.x + offset, first.y + offset, lines_.length, strip.size(), lines_.inner);
}

ScanTotal ScanKernel::scan_chunk(Row row, Index chunk, ScanTotal carry) const {
  const Range part = Range{0, lines_.length}.piece(chunk * kChunk, kChunk);
  const Index offset = part.first * bytes_;
  return routines_.row(row.x + offset, row.y ? row.y + offset : nullptr, part.size(), carry);
}

ScanTotal ScanKernel::scan_chunks(Row row, Range chunks, ScanTotal carry) const {
  for (Index chunk = chunks.first; chunk < chunks.last; ++chunk) {
    carry = routines_.merge(carry, scan_chunk(row, chunk, carry));
  }
  return carry;
}

/// There is one more part than there are threads. While one thread scans the first, the others find
/// the totals of all but the last. Then each knows the carry into a part of its own.
void ScanKernel::share_row(Row row, ScanTotal* totals) const {
  const auto threads = static_cast<Index>(host_.thread_count());
  const auto part = [&](Index index) { return Range{0, chunk_count_}.part(index, threads + 1); };
  ScanTotal carry = routines_.identity;
  host_.parallel_for(threads, [&](Index task, std::size_t /*slot*/) {
    const Range chunks = part(task);
    if (task == 0) {
      carry = scan_chunks(row, chunks, carry);
      return;
    }
    for (Index chunk = chunks.first; chunk < chunks.last; ++chunk) {
      totals[chunk] = scan_chunk({row.x, nullptr}, chunk, routines_.identity);
    }
  });
  const Index last_start = part(threads).first;
  for (Index chunk = part(1).first; chunk < last_start; ++chunk) {
    carry = routines_.merge(carry, std::exchange(totals[chunk], carry));
  }
  totals[last_start] = carry;
  host_.parallel_for(threads, [&](Index task, std::size_t /*slot*/) {
    scan_chunks(row, part(task + 1), totals[part(task + 1).first]);
  });
}

}  // namespace graft::native
