// The CUDA plugin: cuBLAS and cuDNN where they serve, and generated kernels for the rest.
#include <graft/plugin/then_epilogue.hpp>

#include "libraries/blas.hpp"
#include "libraries/convolution.hpp"

namespace graft::cuda {
namespace {

/// One generated kernel would do both, but far more slowly on all but small problems.
template <class C, class Product>
using ThenEpilogue = plugin::ThenEpilogue<C, Product, Generated<Map>>;

/// The float32 problems of a library that has been told to use TF32, with their looser accuracy.
template <class Implementation>
struct InTf32 : Implementation {
  /// Each of a term's two factors may be cut to 10 bits after its point.
  static constexpr double tolerance = 0x1p-9;

  using Implementation::Implementation;

  static plugin::Support supports(const typename Implementation::Problem& problem,
                                  const Context& context) {
    if (problem.operands[0].dtype != DType::f32) return InTf32::decline("TF32 is for float32");
    return Implementation::supports(problem, context);
  }
};

template <class... Implementation>
void offer_products(Context& context) {
  if (context.settings().tf32) plugin::offer<InTf32<Implementation>...>(context);
  plugin::offer<Implementation...>(context);
}

class Cuda : public Context {
 public:
  explicit Cuda(const plugin::Host& services) : Context(services) {
    Context& context = *this;
    offer_products<OnCublas<Gemm>, OnCudnn<Convolution>, OnCudnn<ConvolutionDataGradient>,
                   OnCudnn<ConvolutionFilterGradient>, ThenEpilogue<FusedGemm, OnCublas<Gemm>>,
                   ThenEpilogue<FusedConvolution, OnCudnn<Convolution>>>(context);
    kernel_source::offer_as<OnCublas, Gemv, Axpy, Dot, Asum, Scal, Swap>(context);
    kernel_source::Offers<CompiledPlan>::add_to(context);
  }
};

}  // namespace
}  // namespace graft::cuda

GRAFT_PLUGIN_BACKEND("cuda", GRAFT_VERSION, graft::cuda::Cuda)
