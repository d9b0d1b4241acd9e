#include "product/integer_gemm.hpp"

namespace graft::native {

IntegerGemmKernel::IntegerGemmKernel(const Problem& problem, const Machine& machine)
    : machine_(machine),
      routines_(machine.integers()),
      restaging_(problem.operands,
                 std::vector<Layout>{Layout::dense(DType::u8, problem.a.shape), problem.b,
                                     Layout::dense(DType::i32, problem.c.shape)},
                 machine),
      b_(problem.b),
      rows_(problem.c.shape[0]),
      depth_(problem.b.shape[0]),
      columns_(problem.c.shape[1]),
      panel_count_(divide_up(columns_, routines_.panel_width)) {
  constexpr double kQuadsPerCycle = 32;
  const Index tasks =
      machine.task_count(static_cast<double>(rows_) *
                         static_cast<double>(panel_count_ * panel_quads()) / kQuadsPerCycle);
  // A block of rows stays in the second cache while the panels pass. With few panels, tasks get
  // even shares only by taking rows.
  const Index fitting = divide_up(rows_ * depth_, machine.l2_bytes / 4);
  const bool shares_panels = panel_count_ % tasks == 0 || panel_count_ > 8 * tasks;
  block_count_ = std::min(round_up(fitting, shares_panels ? 1 : tasks), rows_);
  task_count_ = std::min(tasks, block_count_ * panel_count_);
}

std::size_t IntegerGemmKernel::workspace_bytes() const {
  return restaging_.workspace_bytes(b_.constant ? 0 : packed_bytes());
}

std::vector<plugin::Packing> IntegerGemmKernel::packings() const {
  if (!b_.constant) return {};
  return {{1, "quads" + std::to_string(routines_.panel_width),
           static_cast<std::size_t>(packed_bytes())}};
}

void IntegerGemmKernel::pack(std::size_t /*operand*/, graft_buffer source,
                             graft_buffer packed) const {
  const Index tasks =
      std::min(machine_.task_count(static_cast<double>(packed_bytes()) / 8), panel_count_);
  machine_.host.parallel_for(tasks, [&](Index task, std::size_t /*slot*/) {
    const Range panels = Range{0, panel_count_}.part(task, tasks);
    for (Index panel = panels.first; panel < panels.last; ++panel) {
      pack_panel(panel, plugin::address_of<const std::uint8_t>(source),
                 plugin::address_of<std::uint32_t>(packed) + panel * panel_quads());
    }
  });
}

void IntegerGemmKernel::pack_panel(Index panel, const std::uint8_t* b, std::uint32_t* quads) const {
  const Range columns = columns_of(panel);
  const Index down = b_.strides[0];
  const Index across = b_.strides[1];
  for (Index term = 0; term < depth_; term += kQuad, quads += routines_.panel_width) {
    const std::uint8_t* const row = b + term * down + columns.first * across;
    const Index terms = std::min(kQuad, depth_ - term);
    std::fill_n(quads, routines_.panel_width, 0);
    if (terms == kQuad && across == 1) {
      routines_.interleave(quads, row, down, columns.size());
      continue;
    }
    const Index repeated = term == 0 ? 0 : kQuad - terms;
    for (Index i = 0; i < terms; ++i) {
      for (Index column = 0; column < columns.size(); ++column) {
        quads[column] |= std::uint32_t{row[i * down + column * across]} << (8 * (repeated + i));
      }
    }
  }
}

void IntegerGemmKernel::run(const Call& call) const {
  restaging_.run(call, [&](Restaging::Addresses at, std::byte* scratch) {
    if (!b_.constant) pack(1, buffer_at(std::exchange(at[1], scratch)), buffer_at(scratch));
    machine_.host.parallel_for(task_count_, [&](Index task, std::size_t /*slot*/) {
      const Range share = Range{0, block_count_ * panel_count_}.part(task, task_count_);
      for (Index i = share.first; i < share.last; ++i) {
        multiply(Range{0, rows_}.part(i / panel_count_, block_count_), i % panel_count_, at);
      }
    });
  });
}

/// The first tiles fetch the next panel.
void IntegerGemmKernel::multiply(Range rows, Index panel, const Restaging::Addresses& at) const {
  const Index panel_bytes = panel_quads() * kQuad;
  const Index fetched_by_tile = std::min(divide_up(depth_, kQuad) * kCacheLine, panel_bytes);
  const std::byte* const next = at[1] + (panel + 1) % panel_count_ * panel_bytes;
  const Range columns = columns_of(panel);
  const Index tile_count = divide_up(rows.size(), routines_.tile_rows);
  std::array<std::uint8_t, kMaxIntegerRows * kQuad> whole_quads{};
  for (Index i = 0; i < tile_count; ++i) {
    const Range tile = rows.part(i, tile_count);
    const auto* a = reinterpret_cast<const std::uint8_t*>(at[0]) + tile.first * depth_;
    if (depth_ < kQuad) {
      for (Index row = 0; row < tile.size(); ++row) {
        std::copy_n(a + row * depth_, depth_, &whole_quads[row * kQuad]);
      }
      a = whole_quads.data();
    }
    routines_.tiles[tile.size() - 1](
        {.a = a,
         .panel = reinterpret_cast<const std::uint32_t*>(at[1]) + panel * panel_quads(),
         .c = reinterpret_cast<std::int32_t*>(at[2]) + tile.first * columns_ + columns.first,
         .ahead = next + std::min(i * fetched_by_tile, panel_bytes - fetched_by_tile),
         .depth = std::max(depth_, kQuad),
         .columns = columns.size(),
         .c_stride = columns_});
  }
}

}  // namespace graft::native
