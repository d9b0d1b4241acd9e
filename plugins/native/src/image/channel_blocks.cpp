#include "image/channel_blocks.hpp"

namespace graft::native {
namespace {

Index lanes_of(const ConvolutionGeometry& geometry, const Machine& machine) {
  return machine.floats(geometry.w.dtype).lanes;
}

ConvolutionGeometry block_of(ConvolutionGeometry geometry, Index channels) {
  geometry.params.groups = geometry.x.shape[1] = geometry.y.shape[1] = channels;
  geometry.w.shape[0] = channels;
  return geometry;
}

OptionalEpilogue block_of(const OptionalEpilogue& epilogue, Index channels) {
  if (!epilogue) return std::nullopt;
  std::vector<Operand> operands = epilogue->operands;
  for (Operand& operand : operands) {
    operand.shape[1] = channels;
    operand.alignment = static_cast<std::uint32_t>(size_of(operand.dtype));
  }
  return Problem<Map>(epilogue->params, operands);
}

}  // namespace

bool ChannelBlocks::suit(const ConvolutionGeometry& geometry, const Machine& machine,
                         const OptionalEpilogue& epilogue) {
  const FloatRoutines& floats = machine.floats(geometry.w.dtype);
  const Index channels = geometry.x.shape[1];
  const Index blocks = channels / floats.lanes;
  const auto threads = static_cast<Index>(machine.host.thread_count());
  // Smaller blocks would not repay their calls, nor need a second thread.
  const bool is_large = blocks > 1 && geometry.image_bytes() / blocks >= machine.l1_bytes;
  // Any other epilogue might ask for an element's position.
  return geometry.pass != Pass::filter_gradient &&
         ChannelVectors::spread_of(geometry, floats) == Spread::own && geometry.x.strides[1] != 1 &&
         geometry.y.strides[1] != 1 && channels % floats.lanes == 0 && is_large &&
         fullness(blocks, threads) >= 0.75 && (!epilogue || EndingPlan::along_channels(*epilogue));
}

ChannelBlocks::ChannelBlocks(const ConvolutionGeometry& geometry, const Machine& machine,
                             const OptionalEpilogue& epilogue)
    : host_(machine.host),
      count_(geometry.x.shape[1] / lanes_of(geometry, machine)),
      block_(block_of(geometry, lanes_of(geometry, machine)), machine,
             block_of(epilogue, lanes_of(geometry, machine))),
      // Transpositions walk the copies sixteen pixels at a time.
      slot_bytes_(round_up(static_cast<Index>(block_.workspace_bytes()), kCacheLine) +
                  prefetch_reach(kMaxLanes * kCacheLine)) {
  const auto apart = [&](const Layout& operand, std::size_t axis) {
    return operand.strides[axis] * lanes_of(geometry, machine) * bytes_of(operand.dtype);
  };
  weights_bytes_ = apart(geometry.w, 0);
  const std::vector<plugin::Packing> packings = block_.packings();
  block_bytes_ = {apart(geometry.source(), 1),
                  packings.empty() ? weights_bytes_ : static_cast<Index>(packings[0].bytes)};
  for (const Operand& operand : epilogue ? epilogue->operands : std::vector{geometry.target()}) {
    block_bytes_.push_back(apart(operand, 1));
  }
}

std::size_t ChannelBlocks::workspace_bytes() const {
  return slots_bytes(slot_bytes_, static_cast<Index>(host_.thread_count()));
}

std::vector<plugin::Packing> ChannelBlocks::packings() const {
  std::vector<plugin::Packing> packings = block_.packings();
  for (plugin::Packing& packing : packings) {
    packing.format.append(" in blocks");
    packing.bytes *= count_;
  }
  return packings;
}

void ChannelBlocks::pack(graft_buffer source, graft_buffer packed) const {
  for (Index block = 0; block < count_; ++block) {
    block_.pack(buffer_at(plugin::address_of<std::byte>(source) + block * weights_bytes_),
                buffer_at(plugin::address_of<std::byte>(packed) + block * block_bytes_[kB]));
  }
}

void ChannelBlocks::run(const plugin::Call& call) const {
  host_.parallel_for(count_, [&](Index block, std::size_t slot) {
    std::array<graft_buffer, kC + Schedule::kMaxOperands> buffers;
    for (std::size_t i = 0; i < block_bytes_.size(); ++i) {
      buffers[i] = buffer_at(call.data<std::byte>(i) + block * block_bytes_[i]);
    }
    // The pool is busy, so the block's own loops stay on this thread.
    block_.run({buffers.data(), buffer_at(workspace_of(call) + slot * slot_pitch(slot_bytes_))});
  });
}

}  // namespace graft::native
