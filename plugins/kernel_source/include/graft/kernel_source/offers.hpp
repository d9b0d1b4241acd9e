// Generated kernels as a backend's capabilities.
#pragma once

#include <graft/kernel_source/generate.hpp>
#include <graft/plugin.hpp>

namespace graft::kernel_source {

/// `CompiledPlan` is made from a Plan and the backend, which has a `target()`. It has a kernel's
/// `workspace_bytes` and `run`.
template <class C, class CompiledPlan>
class Generated : public plugin::Implements<C> {
 public:
  template <class B>
  static plugin::Support supports(const Problem<C>& problem, const B& backend) {
    std::string reason = objection(problem, backend.target());
    return {reason.empty(), std::move(reason)};
  }

  template <class B>
  Generated(const Problem<C>& problem, B& backend)
      : plan_(generate(problem, backend.target()), backend) {}

  std::size_t workspace_bytes() const { return plan_.workspace_bytes(); }
  void run(const plugin::Call& call) const { plan_.run(call); }

 private:
  CompiledPlan plan_;
};

/// Lists one kind of implementation for each of several capabilities.
template <template <class> class Implementation, class... C, class B>
void offer_as(B& backend) {
  plugin::offer<Implementation<C>...>(backend);
}

/// The capabilities that have generated kernels. A backend lists its libraries first, so that these
/// get what they decline.
template <class CompiledPlan>
struct Offers {
  template <class C>
  using Direct = Generated<C, CompiledPlan>;
  template <class C>
  using AsMap = plugin::AsMap<C, Direct<Map>>;
  template <class C>
  using AsReduce = plugin::AsReduce<C, Direct<Reduce>, Direct<Map>>;

  template <class B>
  static void add_to(B& backend) {
    offer_as<AsMap, Sigmoid, SigmoidGradient, Tanh, TanhGradient, Relu, ReluGradient>(backend);
    offer_as<Direct, Softmax, SoftmaxGradient, LogSoftmax, LogSoftmaxGradient>(backend);

    plugin::offer<Direct<Gemm>, plugin::AsGemm<Direct<Gemm>>>(backend);
    offer_as<AsMap, Axpy, Scal, Swap>(backend);
    plugin::offer<AsReduce<Dot>, AsReduce<Asum>, Direct<Nrm2>, AsReduce<Nrm2>>(backend);

    offer_as<Direct, Convolution, ConvolutionDataGradient, ConvolutionFilterGradient, MaxPool,
             MaxPoolGradient, AveragePool, AveragePoolGradient, Lrn, LrnGradient, Im2Col, Col2Im>(
        backend);
    offer_as<Direct, Map, Reduce, Scan, Gather, Scatter, FusedGemm, FusedConvolution, Recurrence>(
        backend);
  }
};

}  // namespace graft::kernel_source
