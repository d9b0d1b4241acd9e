// Each primitive is prepared once, and runs through the C interface, which builds no argument map.
#include "peers/onednn.hpp"

#include <any>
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

using Memories = std::vector<std::pair<int, dnnl::memory>>;

/// A Runner's `time`. It holds on to `kept`.
auto executing(const dnnl::engine& engine, const dnnl::primitive& primitive,
               const Memories& memories, std::int64_t calls, const std::any& kept) {
  std::vector<dnnl_exec_arg_t> bound;
  bound.reserve(memories.size());
  for (const auto& [role, memory] : memories) {
    bound.push_back({role, memory.get()});
  }
  return timed([=, stream = dnnl::stream(engine),
                held = std::tuple(engine, memories, kept)]() mutable {
    for (std::int64_t call = 0; call < calls; ++call) {
      dnnl::error::wrap_c_api(dnnl_primitive_execute(primitive.get(), stream.get(),
                                                     static_cast<int>(bound.size()), bound.data()),
                              "oneDNN failed");
    }
    stream.wait();
  });
}

/// The tensor is a whole storage, perhaps transposed.
dnnl::memory memory_of(const dnnl::engine& engine, const graft::Tensor& tensor) {
  return {describe(tensor), engine, data_of(tensor.transpose(tensor.layout().axis_order()))};
}

/// The last argument is the output.
Runner runner_of(const dnnl::engine& engine, const dnnl::primitive& primitive,
                 const std::vector<Argument>& arguments, std::int64_t calls) {
  Memories memories;
  memories.reserve(arguments.size());
  for (const auto& [role, tensor] : arguments) {
    memories.emplace_back(role, memory_of(engine, tensor));
  }
  return {executing(engine, primitive, memories, calls, arguments),
          values_of(arguments.back().tensor)};
}

void reorder(dnnl::memory from, dnnl::memory to) {
  dnnl::stream stream(from.get_engine());
  dnnl::reorder(from, to).execute(stream, from, to);
  stream.wait();
}

/// Like runner_of, on copies of the arguments in the layouts that the primitive wants.
Runner reordering_runner(const dnnl::primitive_desc& chosen,
                         const std::vector<Argument>& arguments) {
  const dnnl::engine engine = chosen.get_engine();
  Memories memories;
  for (const auto& [role, tensor] : arguments) {
    memories.emplace_back(role,
                          dnnl::memory(chosen.query_md(dnnl::query::exec_arg_md, role), engine));
    reorder(memory_of(engine, tensor), memories.back().second);
  }
  const auto output = [engine, own = memories.back().second, result = arguments.back().tensor] {
    reorder(own, memory_of(engine, result));
    return result.to_vector<float>();
  };
  return {executing(engine, dnnl::primitive(chosen), memories, 1, {}), output};
}

dnnl::memory::desc in_any_layout(const graft::Tensor& tensor) {
  return {describe(tensor).get_dims(), dnnl::memory::data_type::f32, dnnl::memory::format_tag::any};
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

Runner onednn_convolution(const ConvolutionWork& work) {
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const auto& [window, groups] = work.params;
  const graft::Shape& taps = work.w.shape();
  const graft::Tensor grouped =
      groups == 1 ? work.w : work.w.reshape({groups, taps[0] / groups, taps[1], taps[2], taps[3]});
  const auto x = in_any_layout(work.x);
  const auto w = in_any_layout(grouped);
  const auto y = in_any_layout(work.y);
  const dnnl::memory::dims stride(window.stride, window.stride + 2);
  const dnnl::memory::dims before(window.pad_before, window.pad_before + 2);
  const dnnl::memory::dims after(window.pad_after, window.pad_after + 2);
  constexpr auto kAny = dnnl::algorithm::convolution_auto;
  const auto purpose = work.pass == Pass::forward ? dnnl::prop_kind::forward_inference
                                                  : dnnl::prop_kind::forward_training;
  const dnnl::convolution_forward::primitive_desc forward(engine, purpose, kAny, x, w, y, stride,
                                                          before, after);
  if (work.pass == Pass::forward) {
    return reordering_runner(
        forward, {{DNNL_ARG_SRC, work.x}, {DNNL_ARG_WEIGHTS, grouped}, {DNNL_ARG_DST, work.y}});
  }
  if (work.pass == Pass::data_gradient) {
    return reordering_runner(
        dnnl::convolution_backward_data::primitive_desc(engine, kAny, x, w, y, stride, before,
                                                        after, forward),
        {{DNNL_ARG_DIFF_DST, work.y}, {DNNL_ARG_WEIGHTS, grouped}, {DNNL_ARG_DIFF_SRC, work.x}});
  }
  return reordering_runner(
      dnnl::convolution_backward_weights::primitive_desc(engine, kAny, x, w, y, stride, before,
                                                         after, forward),
      {{DNNL_ARG_SRC, work.x}, {DNNL_ARG_DIFF_DST, work.y}, {DNNL_ARG_DIFF_WEIGHTS, grouped}});
}

}  // namespace bench
