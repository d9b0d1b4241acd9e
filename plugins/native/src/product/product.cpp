#include "product/product.hpp"

namespace graft::native {
namespace {

Layout layout_of(const Nest& nest, std::size_t operand, DType dtype) {
  Layout layout{dtype};
  for (const Axis& axis : nest) {
    layout.shape.push_back(axis.extent);
    layout.strides.push_back(axis.strides[operand]);
  }
  return layout;
}

/// The problem that writes `value` over the last of `inputs`.
Problem<Map> updating_last(MapBuilder& builder, MapValue value, std::vector<Operand> inputs) {
  builder.output(value);
  inputs.push_back(inputs.back());
  inputs.back().aliases = 1U << (inputs.size() - 2);
  return {builder.program(), inputs};
}

}  // namespace

Product::Product(const Contraction& contraction, const Machine& machine,
                 const OptionalEpilogue& epilogue)
    : host_(machine.host), plan_(contraction, machine), slot_bytes_(Worker::slot_bytes(plan_)) {
  if (epilogue) ending_ = EndingPlan::of(*epilogue, plan_.mapping);
  if (epilogue && !ending_) {
    epilogue_.emplace(*epilogue, plan_.mapping, plan_.blocking, machine);
    slot_bytes_ += epilogue_->slot_bytes();
  }
  if (plan_.mapping.stages_c) plan_finish(contraction, machine);
  const bool packs_each_call = plan_.blocking.packing == Blocking::Packing::each_call;
  const Index slots =
      plan_.blocking.task_count() > 1 ? static_cast<Index>(host_.thread_count()) : 1;
  WorkspaceLayout layout;
  partial_offset_ = layout.reserve(split_bytes_ * plan_.blocking.splits);
  packed_offset_ = layout.reserve(packs_each_call ? packed_bytes() : 0);
  slots_offset_ = layout.reserve(std::max(
      {static_cast<std::size_t>(slots_bytes(slot_bytes_, slots)),
       add_splits_ ? add_splits_->workspace_bytes() : 0, store_ ? store_->workspace_bytes() : 0,
       epilogue_ ? epilogue_->workspace_bytes() : 0}));
  workspace_bytes_ = layout.size();
}

void Product::plan_finish(const Contraction& contraction, const Machine& machine) {
  const DType dtype = contraction.dtype;
  const Layout partial = layout_of(plan_.mapping.outputs, kA, dtype);
  const Layout c = layout_of(plan_.mapping.outputs, kC, dtype);
  split_bytes_ = round_up(partial.size() * bytes_of(dtype), kCacheLine);
  if (const Index splits = plan_.blocking.splits; splits > 1) {
    MapBuilder builder;
    MapValue sum = builder.input(dtype);
    for (Index split = 1; split < splits; ++split) {
      sum = sum + builder.input(dtype);
    }
    add_splits_.emplace(updating_last(builder, sum, std::vector<Operand>(splits, partial)),
                        machine);
  }
  if (epilogue_) return;
  if (contraction.beta != 0) {
    MapBuilder builder;
    const MapValue product = builder.input(dtype);
    const MapValue sum = product + product.like(contraction.beta) * builder.input(dtype);
    store_.emplace(updating_last(builder, sum, {partial, c}), machine);
  } else {
    store_ = MapKernel::copy(partial, c, machine);
  }
}

Index Product::packed_bytes() const {
  return volume(plan_.b_batch) * plan_.packed_matrix * plan_.floats->bytes;
}

std::vector<plugin::Packing> Product::packings() const {
  if (plan_.blocking.packing != Blocking::Packing::once) return {};
  const Mapping& mapping = plan_.mapping;
  std::string format = "panels" + to_string(Dims{mapping.columns.lanes, mapping.columns.run,
                                                 mapping.columns.steps_back ? 1 : 0,
                                                 mapping.tile_columns, plan_.blocking.block_steps});
  for (const Nest& nest : {plan_.b_batch, mapping.b_columns, mapping.depth.nest}) {
    const Layout layout = layout_of(nest, kB, DType::f32);
    format.append(to_string(layout.shape)).append(to_string(layout.strides));
  }
  return {{mapping.swapped ? kA : kB, format, static_cast<std::size_t>(packed_bytes())}};
}

void Product::pack(std::size_t /*operand*/, graft_buffer source, graft_buffer packed) const {
  pack_whole_b(plugin::address_of<std::byte>(packed), plugin::address_of<std::byte>(source));
}

void Product::pack_whole_b(std::byte* target, const std::byte* b) const {
  const Blocking& blocking = plan_.blocking;
  const Index bytes = plan_.floats->bytes;
  const Index column_blocks = divide_up(blocking.tile_count, blocking.block_tiles);
  const Index matrix_blocks = column_blocks * blocking.depth_blocks;
  const Range all{0, volume(plan_.b_batch) * matrix_blocks};
  const Index tasks = std::min(blocking.task_count(), all.size());
  host_.parallel_for(tasks, [&](Index task, std::size_t /*slot*/) {
    Packer packer(plan_.mapping, blocking, *plan_.floats);
    const Range blocks = all.part(task, tasks);
    for (Index block = blocks.first; block < blocks.last; ++block) {
      const Index matrix = block / matrix_blocks;
      const Index depth_block = block % blocking.depth_blocks;
      const Index tile = block % matrix_blocks / blocking.depth_blocks * blocking.block_tiles;
      const Index offset = matrix * plan_.packed_matrix + blocking.packed_offset(tile, depth_block);
      for_each_position(plan_.b_batch, {matrix, matrix + 1}, [&](Offsets at, Index /*turn*/) {
        packer.pack(Range{0, blocking.tile_count}.piece(tile, blocking.block_tiles), depth_block,
                    target + offset * bytes, b + at[kB] * bytes);
      });
    }
  });
}

void Product::run(const plugin::Call& call, const graft_buffer* epilogue_operands) const {
  std::byte* const workspace = workspace_of(call);
  std::byte* const slots = workspace + slots_offset_;
  auto* const c = call.data<std::byte>(kC);
  Worker::Operands operands{call.data<std::byte>(kA), call.data<std::byte>(kB),
                            plan_.mapping.stages_c ? workspace + partial_offset_ : c};
  if (plan_.mapping.swapped) std::swap(operands.a, operands.b);
  if (plan_.blocking.packing == Blocking::Packing::each_call) {
    pack_whole_b(workspace + packed_offset_, operands.b);
    operands.b = workspace + packed_offset_;
  }
  const Ending ending = ending_ ? ending_->bound_to(epilogue_operands) : Ending{};
  const bool follows = epilogue_ && epilogue_->follows_tiles();
  const Range tasks{0, plan_.blocking.task_count()};
  const Index sweeps = divide_up(tasks.size(), plan_.blocking.sweep_tasks);
  const bool backwards = sweeps < tasks.size() && !sweeps_back_.load(std::memory_order_relaxed);
  if (sweeps < tasks.size()) sweeps_back_.store(backwards, std::memory_order_relaxed);
  host_.parallel_for(sweeps, [&](Index number, std::size_t slot) {
    std::byte* const own = slots + slot * slot_pitch(slot_bytes_);
    Worker worker(plan_, own);
    const auto multiply = [&](Worker::Sequel sequel) {
      const Range sweep = tasks.part(number, sweeps);
      for (Index i = 0; i < sweep.size(); ++i) {
        worker.multiply(backwards ? sweep.last - 1 - i : sweep.first + i, operands, split_bytes_,
                        sequel);
      }
    };
    if (!follows) {
      multiply({ending_ ? &ending : nullptr});
      return;
    }
    Epilogue::Follower follower(*epilogue_, epilogue_operands, own + Worker::slot_bytes(plan_));
    multiply({.follower = &follower});
    follower.finish();
  });
  if (store_ || (epilogue_ && !follows)) finish(operands.c, c, epilogue_operands, slots);
}

void Product::finish(std::byte* partial, std::byte* c, const graft_buffer* epilogue_operands,
                     std::byte* workspace) const {
  const Index splits = plan_.blocking.splits;
  std::byte* const sum = partial + (splits - 1) * split_bytes_;
  if (add_splits_) {
    std::array<graft_buffer, Mapping::kMostSplits + 1> buffers;
    for (Index split = 0; split < splits; ++split) {
      buffers[split] = buffer_at(partial + split * split_bytes_);
    }
    buffers[splits] = buffer_at(sum);
    add_splits_->run({buffers.data(), buffer_at(workspace)});
  }
  if (epilogue_) {
    epilogue_->run(epilogue_operands, sum, workspace);
    return;
  }
  // The store's operands end in c once or twice, as it is only written or read too.
  run_on(*store_, workspace, sum, c, c);
}

}  // namespace graft::native
