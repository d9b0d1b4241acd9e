// The OpenCL plugin: CLBlast for the BLAS family where it serves, and generated kernels for the
// rest.
#include <graft/plugin.hpp>
#include <graft/plugin/as_gemm.hpp>
#include <graft/plugin/as_reduce.hpp>

#include "blas.hpp"

namespace graft::opencl {
namespace {

template <class C>
using AsMap = plugin::AsMap<C, Generated<Map>>;
template <class C>
using AsReduce = plugin::AsReduce<C, Generated<Reduce>, Generated<Map>>;

class OpenCl : public Context {
 public:
  explicit OpenCl(const plugin::Host& services) : Context(services) {
    offer_as<AsMap, Sigmoid, SigmoidGradient, Tanh, TanhGradient, Relu, ReluGradient>();
    offer_as<Generated, Softmax, SoftmaxGradient, LogSoftmax, LogSoftmaxGradient>();

    offer_as<OnBlas, Gemm, Gemv, Axpy, Dot, Asum, Scal, Swap>();
    plugin::offer<Generated<Gemm>, plugin::AsGemm<Generated<Gemm>>>(static_cast<Context&>(*this));
    offer_as<AsMap, Axpy, Scal, Swap>();
    offer_as<AsReduce, Dot, Asum, Nrm2>();

    offer_as<Generated, Convolution, ConvolutionDataGradient, ConvolutionFilterGradient, MaxPool,
             MaxPoolGradient, AveragePool, AveragePoolGradient, Lrn, LrnGradient, Im2Col, Col2Im>();
    offer_as<Generated, Map, Reduce, Scan, Gather, Scatter, FusedGemm, FusedConvolution>();
  }

 private:
  template <template <class> class Implementation, class... C>
  void offer_as() {
    plugin::offer<Implementation<C>...>(static_cast<Context&>(*this));
  }
};

}  // namespace
}  // namespace graft::opencl

GRAFT_PLUGIN_BACKEND("opencl", GRAFT_VERSION, graft::opencl::OpenCl)
