// The CUDA plugin: cuBLAS and cuDNN where they serve, and generated kernels for the rest.
#include <graft/plugin/then_epilogue.hpp>

#include "libraries/blas.hpp"
#include "libraries/convolution.hpp"

namespace graft::cuda {
namespace {

/// One generated kernel would do both, but far more slowly on all but small problems.
template <class C, class Product>
using ThenEpilogue = plugin::ThenEpilogue<C, Product, Generated<Map>>;

class Cuda : public Context {
 public:
  explicit Cuda(const plugin::Host& services) : Context(services) {
    Context& context = *this;
    kernel_source::offer_as<OnCublas, Gemm>(context);
    kernel_source::offer_as<OnCudnn, Convolution, ConvolutionDataGradient,
                            ConvolutionFilterGradient>(context);
    plugin::offer<ThenEpilogue<FusedGemm, OnCublas<Gemm>>,
                  ThenEpilogue<FusedConvolution, OnCudnn<Convolution>>>(context);
    if (settings().tf32) declare_tf32();
    kernel_source::offer_as<OnCublas, Gemv, Axpy, Dot, Asum, Scal, Swap>(context);
    kernel_source::Offers<CompiledPlan>::add_to(context);
  }

 private:
  /// For all that is offered so far.
  void declare_tf32() {
    // Each of a term's two factors may be cut to 10 bits after its point.
    constexpr double kError = 0x1p-9;
    for (graft_capability& capability : capabilities) {
      capability.tolerance = kError;
    }
  }
};

}  // namespace
}  // namespace graft::cuda

GRAFT_PLUGIN_BACKEND("cuda", GRAFT_VERSION, graft::cuda::Cuda)
