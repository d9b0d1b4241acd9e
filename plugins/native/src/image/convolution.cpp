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
namespace {

enum class Method { winograd, batchwise, sliding, regionwise, tapwise, tapwise_gradient, direct };

Method method_for(const ConvolutionGeometry& geometry, const Machine& machine) {
  if (Winograd::choose(geometry, machine) != nullptr) return Method::winograd;
  if (Batchwise::suits(geometry, machine)) return Method::batchwise;
  if (Sliding::suits(geometry, machine)) return Method::sliding;
  const bool by_taps = Tapwise::suits(geometry, machine);
  if (Regionwise::suits(geometry, machine) &&
      (!by_taps || Regionwise::beats_tapwise(geometry, machine))) {
    return Method::regionwise;
  }
  if (by_taps) return Method::tapwise;
  return TapwiseFilterGradient::suits(geometry, machine) ? Method::tapwise_gradient
                                                         : Method::direct;
}

}  // namespace

plugin::Support support_for(const ConvolutionGeometry& geometry, const Machine& machine) {
  if (geometry.is_mostly_padding()) return {.reason = "the padding is too wide to copy"};
  plugin::Support support = support_for(geometry.x.dtype);
  if (!support.accepted || geometry.pass == Pass::filter_gradient) return support;
  const Method method = method_for(geometry, machine);
  // The batchwise method writes any order as fast.
  if (method == Method::batchwise) return support;
  return std::move(support).preferring(kC, method == Method::direct
                                               ? DirectConvolution::best_order(geometry, machine)
                                               : channels_last(geometry.x.rank()));
}

std::unique_ptr<ConvolutionMethod> choose_method(const ConvolutionGeometry& geometry,
                                                 const Machine& machine,
                                                 const OptionalEpilogue& epilogue) {
  switch (method_for(geometry, machine)) {
    case Method::winograd: {
      const WinogradRoutines& transforms = *Winograd::choose(geometry, machine);
      if (geometry.pass == Pass::filter_gradient) {
        return std::make_unique<WinogradFilterGradient>(geometry, transforms, machine);
      }
      return std::make_unique<Winograd>(geometry, transforms, machine, epilogue);
    }
    case Method::batchwise:
      return std::make_unique<Batchwise>(geometry, machine, epilogue);
    case Method::sliding:
      if (ChannelBlocks::suit(geometry, machine, epilogue)) {
        return std::make_unique<ChannelBlocks>(geometry, machine, epilogue);
      }
      return std::make_unique<Sliding>(geometry, machine, epilogue);
    case Method::regionwise:
      return std::make_unique<Regionwise>(geometry, machine, epilogue);
    case Method::tapwise:
      return std::make_unique<Tapwise>(geometry, machine, epilogue);
    case Method::tapwise_gradient:
      return std::make_unique<TapwiseFilterGradient>(geometry, machine);
    case Method::direct:
      break;
  }
  return std::make_unique<DirectConvolution>(geometry, machine, epilogue);
}

}  // namespace graft::native
