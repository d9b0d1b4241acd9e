#include "image/convolution.hpp"

#include "image/batchwise.hpp"
#include "image/channel_blocks.hpp"
#include "image/direct.hpp"
#include "image/regionwise.hpp"
#include "image/sliding.hpp"
#include "image/tapwise.hpp"
#include "image/tapwise_gradient.hpp"
#include "image/winograd.hpp"
#include "image/winograd_gradient.hpp"

namespace graft::native {

plugin::Support support_for(const ConvolutionGeometry& geometry, const Machine& machine) {
  if (geometry.is_mostly_padding()) return {.reason = "the padding is too wide to copy"};
  plugin::Support support = support_for(geometry.x.dtype);
  if (!support.accepted || geometry.pass == Pass::filter_gradient) return support;
  const bool transforms = Winograd::choose(geometry, machine) != nullptr;
  // The batchwise method writes any order as fast.
  if (!transforms && Batchwise::suits(geometry, machine)) return support;
  const bool interleaves =
      transforms || Sliding::suits(geometry, machine) || Tapwise::suits(geometry, machine);
  return std::move(support).preferring(kC, interleaves
                                               ? channels_last(geometry.x.rank())
                                               : DirectConvolution::best_order(geometry, machine));
}

std::unique_ptr<ConvolutionMethod> choose_method(const ConvolutionGeometry& geometry,
                                                 const Machine& machine,
                                                 const OptionalEpilogue& epilogue) {
  if (const WinogradRoutines* const transforms = Winograd::choose(geometry, machine)) {
    if (geometry.pass == Pass::filter_gradient) {
      return std::make_unique<WinogradFilterGradient>(geometry, *transforms, machine);
    }
    return std::make_unique<Winograd>(geometry, *transforms, machine, epilogue);
  }
  if (Batchwise::suits(geometry, machine)) {
    return std::make_unique<Batchwise>(geometry, machine, epilogue);
  }
  if (Sliding::suits(geometry, machine)) {
    if (ChannelBlocks::suit(geometry, machine, epilogue)) {
      return std::make_unique<ChannelBlocks>(geometry, machine, epilogue);
    }
    return std::make_unique<Sliding>(geometry, machine, epilogue);
  }
  const bool by_taps = Tapwise::suits(geometry, machine);
  if (Regionwise::suits(geometry, machine) &&
      (!by_taps || Regionwise::beats_tapwise(geometry, machine))) {
    return std::make_unique<Regionwise>(geometry, machine, epilogue);
  }
  if (by_taps) return std::make_unique<Tapwise>(geometry, machine, epilogue);
  if (TapwiseFilterGradient::suits(geometry, machine)) {
    return std::make_unique<TapwiseFilterGradient>(geometry, machine);
  }
  return std::make_unique<DirectConvolution>(geometry, machine, epilogue);
}

}  // namespace graft::native
