// The native plugin: vectorised, threaded kernels for the host's CPU.
#include <graft/plugin.hpp>

#include "elementwise/activation.hpp"
#include "elementwise/softmax.hpp"
#include "fused/kernels.hpp"
#include "image/convolution.hpp"
#include "image/plain_convolution.hpp"
#include "image/pool.hpp"
#include "product/gemm.hpp"
#include "product/integer_gemm.hpp"
#include "recurrence/recurrence.hpp"
#include "streams/offers.hpp"

namespace graft::native {
namespace {

template <class C>
using ActivationAsMap = plugin::AsMap<C, MapKernel>;

class Native : public Machine {
 public:
  explicit Native(const plugin::Host& services) : Machine(services) {
    offer_each<DenseActivation, ActivationAsMap, Sigmoid, SigmoidGradient, Tanh, TanhGradient, Relu,
               ReluGradient>();
    offer_each<ConvolutionKernel, PlainConvolution, Convolution, ConvolutionDataGradient,
               ConvolutionFilterGradient>();
    plugin::offer<SoftmaxKernel<Softmax>, SoftmaxKernel<SoftmaxGradient>, SoftmaxKernel<LogSoftmax>,
                  SoftmaxKernel<LogSoftmaxGradient>, GemmKernel, PoolKernel<MaxPool>,
                  PoolKernel<MaxPoolGradient>, MapKernel, ReduceKernel>(*this);
    plugin::offer<FusedGemmKernel, FusedConvolutionKernel, IntegerGemmKernel, RecurrenceKernel>(
        *this);
    offer_streams(*this);
  }

 private:
  /// Offers each capability twice: the fast way, then one that takes what that declines.
  template <template <class> class Fast, template <class> class General, class... C>
  void offer_each() {
    (plugin::offer<Fast<C>, General<C>>(*this), ...);
  }
};

}  // namespace
}  // namespace graft::native

GRAFT_PLUGIN_BACKEND("native", GRAFT_VERSION, graft::native::Native)
