// Each primitive is prepared once, and runs through the C interface, which builds no argument map.
#include "peers/onednn.hpp"

#include <oneapi/dnnl/dnnl.hpp>

static_assert(DNNL_VERSION_MAJOR >= 3 && DNNL_CPU_THREADING_RUNTIME == DNNL_RUNTIME_OMP,
              "the peer is a threaded build of oneDNN 3");

namespace bench {
namespace {

dnnl::memory::desc describe(const graft::Tensor& tensor) {
  const graft::View& layout = tensor.layout();
  return {{layout.shape.begin(), layout.shape.end()},
          dnnl::memory::data_type::f32,
          {layout.strides.begin(), layout.strides.end()}};
}

struct Argument {
  int role;
  graft::Tensor tensor;
};

/// Each tensor is a whole storage, perhaps transposed. The last is the output.
Runner runner_of(const dnnl::engine& engine, const dnnl::primitive& primitive,
                 const std::vector<Argument>& arguments, std::int64_t calls) {
  std::vector<dnnl::memory> memories;
  std::vector<dnnl_exec_arg_t> bound;
  for (const auto& [role, tensor] : arguments) {
    memories.emplace_back(describe(tensor), engine,
                          data_of(tensor.transpose(tensor.layout().axis_order())));
    bound.push_back({role, memories.back().get()});
  }
  const auto work = [=, stream = dnnl::stream(engine),
                     kept = std::tuple(engine, memories, arguments)]() mutable {
    for (std::int64_t call = 0; call < calls; ++call) {
      dnnl::error::wrap_c_api(dnnl_primitive_execute(primitive.get(), stream.get(),
                                                     static_cast<int>(bound.size()), bound.data()),
                              "oneDNN failed");
    }
    stream.wait();
  };
  return {timed(work), values_of(arguments.back().tensor)};
}

}  // namespace

Runner onednn_activation(const ActivationWork& work) {
  using dnnl::algorithm;
  constexpr algorithm kAlgorithms[] = {algorithm::eltwise_logistic_use_dst_for_bwd,
                                       algorithm::eltwise_tanh_use_dst_for_bwd,
                                       algorithm::eltwise_relu_use_dst_for_bwd};
  const algorithm chosen = kAlgorithms[static_cast<int>(work.function)];
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const dnnl::memory::desc data = describe(work.input);
  const dnnl::eltwise_forward::primitive_desc forward(engine, dnnl::prop_kind::forward_training,
                                                      chosen, data, data, 0.0F, 0.0F);
  if (!work.gradient) {
    return runner_of(engine, dnnl::eltwise_forward(forward),
                     {{DNNL_ARG_SRC, work.input}, {DNNL_ARG_DST, work.output}}, work.calls);
  }
  const dnnl::eltwise_backward::primitive_desc backward(engine, chosen, data, data, data, 0.0F,
                                                        0.0F, forward);
  return runner_of(
      engine, dnnl::eltwise_backward(backward),
      {{DNNL_ARG_DST, work.input}, {DNNL_ARG_DIFF_DST, work.dy}, {DNNL_ARG_DIFF_SRC, work.output}},
      work.calls);
}

Runner onednn_gemm(const GemmWork& work) {
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const dnnl::matmul::primitive_desc product(engine, describe(work.a()), describe(work.b()),
                                             describe(work.c));
  return runner_of(engine, dnnl::matmul(product),
                   {{DNNL_ARG_SRC, work.a()}, {DNNL_ARG_WEIGHTS, work.b()}, {DNNL_ARG_DST, work.c}},
                   1);
}

}  // namespace bench
