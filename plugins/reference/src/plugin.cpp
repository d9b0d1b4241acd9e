// The plainest loops that compute each capability: the oracle of `graft check`, and the backend to
// debug on. It runs on the calling thread alone.
#include <graft/plugin/then_epilogue.hpp>

#include "convolution.hpp"
#include "gemm.hpp"
#include "in_float64.hpp"
#include "indexing.hpp"
#include "lrn.hpp"
#include "map.hpp"
#include "norm.hpp"
#include "pool.hpp"
#include "recurrence.hpp"
#include "reduce.hpp"
#include "softmax.hpp"
#include "sorting.hpp"
#include "windows.hpp"

namespace graft::reference {
namespace {

template <class C>
using Formula = plugin::AsMap<C, MapKernel>;
template <class C>
using Sum = plugin::AsReduce<C, ReduceKernel, MapKernel>;
template <class C, class Plain>
using ThenEpilogue = plugin::ThenEpilogue<C, Plain, MapKernel>;

struct Reference : plugin::Backend {
  explicit Reference(const plugin::Host& services) : Backend(services) {
    plugin::offer<Formula<Sigmoid>, Formula<SigmoidGradient>>(*this);
    plugin::offer<Formula<Tanh>, Formula<TanhGradient>>(*this);
    plugin::offer<Formula<Relu>, Formula<ReluGradient>>(*this);
    offer_loops<Softmax, softmax>();
    offer_loops<SoftmaxGradient, softmax_gradient>();
    offer_loops<LogSoftmax, log_softmax>();
    offer_loops<LogSoftmaxGradient, log_softmax_gradient>();
    offer_loops<Gemm, gemm>();
    plugin::offer<plugin::AsGemm<InFloat64<Gemm, gemm>>>(*this);
    plugin::offer<Formula<Axpy>, Formula<Scal>, Formula<Swap>, Sum<Dot>, Sum<Asum>>(*this);
    offer_loops<Nrm2, nrm2>();
    offer_loops<Convolution, convolution>();
    offer_loops<ConvolutionDataGradient, convolution_data_gradient>();
    offer_loops<ConvolutionFilterGradient, convolution_filter_gradient>();
    offer_loops<MaxPool, max_pool>();
    offer_loops<MaxPoolGradient, max_pool_gradient>();
    offer_loops<AveragePool, average_pool>();
    offer_loops<AveragePoolGradient, average_pool_gradient>();
    offer_loops<Lrn, lrn>();
    offer_loops<LrnGradient, lrn_gradient>();
    offer_loops<Im2Col, im2col>();
    offer_loops<Col2Im, col2im>();
    plugin::offer<MapKernel, ReduceKernel, ScanKernel, GatherKernel, ScatterKernel>(*this);
    plugin::offer<ThenEpilogue<FusedGemm, InFloat64<Gemm, gemm>>>(*this);
    plugin::offer<ThenEpilogue<FusedConvolution, InFloat64<Convolution, convolution>>>(*this);
    plugin::offer<IntegerGemmKernel, ArgsortKernel, RecurrenceKernel>(*this);
  }

  template <class C, auto Compute>
  void offer_loops() {
    plugin::offer<InFloat64<C, Compute>>(*this);
  }
};

}  // namespace
}  // namespace graft::reference

GRAFT_PLUGIN_BACKEND("reference", GRAFT_VERSION, graft::reference::Reference)
