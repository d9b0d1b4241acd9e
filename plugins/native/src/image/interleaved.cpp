#include "image/interleaved.hpp"

namespace graft::native {
namespace {

ConvolutionGeometry interleaved(ConvolutionGeometry geometry, const Layout& weights,
                                bool keeps_source) {
  for (Operand* const image : {&geometry.x, &geometry.y}) {
    if (image->strides[1] == 1 || (keeps_source && image == &geometry.source())) continue;
    image->strides =
        Layout::dense(image->dtype, image->shape, channels_last(image->rank())).strides;
  }
  if (!geometry.has_constant_weights()) geometry.w.strides = weights.strides;
  return geometry;
}

std::vector<Layout> layouts_of(const std::vector<Operand>& operands) {
  return {operands.begin(), operands.end()};
}

}  // namespace

InterleavedConvolution::InterleavedConvolution(const ConvolutionGeometry& geometry,
                                               const Layout& weights, const Machine& machine,
                                               const OptionalEpilogue& epilogue,
                                               bool reads_elements)
    : staged_(interleaved(geometry, weights, reads_elements)),
      restaging_(geometry.operands(), layouts_of(staged_.operands()), machine) {
  if (!epilogue) return;
  const std::optional<EndingPlan> ending = EndingPlan::along_channels(*epilogue);
  if (ending && geometry.y.strides[1] == 1) {
    ending_ = *ending;
  } else {
    epilogue_.emplace(*epilogue, machine);
  }
}

std::size_t InterleavedConvolution::workspace_bytes() const {
  return std::max(restaging_.workspace_bytes(scratch_bytes()),
                  epilogue_ ? epilogue_->workspace_bytes() : 0);
}

void InterleavedConvolution::run(const plugin::Call& call) const {
  restaging_.run(call, [&](const Restaging::Addresses& operands, std::byte* scratch) {
    compute(operands, ending_.bound_to(call.buffers + kC), scratch);
  });
  if (epilogue_) epilogue_->run({call.buffers + kC, call.workspace});
}

}  // namespace graft::native
