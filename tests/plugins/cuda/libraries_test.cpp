// Which problems reach cuBLAS and cuDNN, and on what terms. The engines are cuDNN's real choices.
#include <cudnn.h>

#include <cmath>

#include "fixtures.hpp"

using namespace graft;
using namespace graft::test;

namespace {

/// Each element of the result is the number of its terms.
Floats convolved(const Runtime& runtime, std::int64_t channels = 32) {
  const Tensor y(DType::f32, {2, 32, 2, 2});
  runtime.require<Convolution>()(filled(1, {2, channels, 4, 4}), filled(1, {32, channels, 3, 3}),
                                 y);
  return y.to_vector<float>();
}

Floats squared(const Runtime& runtime, const Tensor& a, const Gemm::Params& params = {}) {
  const Tensor c = Tensor::like(a);
  runtime.require<Gemm>()(params, a, a, c);
  return c.to_vector<float>();
}

bool has_note(cudnnBackendNumericalNote_t note) {
  return std::ranges::contains(simulation().engine_notes, note);
}

/// A layer of a real network, which is planned and never computed.
struct Layer {
  Shape x, w;
  Convolution::Params params{};

  /// Returns whether any direction's engine had the note.
  bool uses(const Runtime& runtime, DType dtype, cudnnBackendNumericalNote_t note) const {
    const Operand input = Layout::dense(dtype, x);
    const Operand filters = Layout::dense(dtype, w);
    const Operand output = Layout::dense(dtype, Convolution::output_shape(params, x, w));
    bool found = false;
    for (const AnyProblem& problem :
         {AnyProblem::of<Convolution>(params, {input, filters, output}),
          AnyProblem::of<ConvolutionDataGradient>(params, {output, filters, input}),
          AnyProblem::of<ConvolutionFilterGradient>(params, {input, output, filters})}) {
      runtime.backend("cuda").prepare(problem);
      found = found || has_note(note);
    }
    return found;
  }
};

std::vector<Layer> real_layers() {
  const Window same{.pad_before = {1, 1}, .pad_after = {1, 1}};
  return {{{64, 1, 28, 28}, {10, 1, 5, 5}},
          {{64, 10, 12, 12}, {16, 10, 5, 5}},
          {{16, 3, 224, 224}, {64, 3, 7, 7}, {{{2, 2}, {1, 1}, {3, 3}, {3, 3}}}},
          {{16, 64, 56, 56}, {64, 64, 3, 3}, {same}},
          {{16, 256, 14, 14}, {1024, 256, 1, 1}},
          {{16, 96, 56, 56}, {96, 1, 3, 3}, {same, 96}},
          {{8, 80, 300}, {128, 80, 3}},
          {{2, 16, 8, 16, 16}, {16, 16, 3, 3, 3}}};
}

}  // namespace

TEST_CASE_METHOD(Simulated, "a batch of products is one call of cuBLAS, in true float32") {
  const Runtime runtime(alone());
  const Tensor a = Tensor::from<float>({2, 2, 2}, {1, 2, 3, 4, 0, 1, 1, 0});
  CHECK(squared(runtime, a) == Floats{7, 10, 15, 22, 1, 0, 0, 1});
  CHECK(squared(runtime, a.transpose({0, 2, 1})) == Floats{7, 15, 10, 22, 1, 0, 0, 1});
  CHECK(gpu.cublas_calls == 2);
  CHECK(gpu.tf32_products == 0);
  CHECK(gpu.launches == 0);
}

TEST_CASE_METHOD(Simulated, "a batch that is longer than a grid takes several calls") {
  CHECK(squared(Runtime(alone()), filled(3, {70'000, 1, 1})) == Floats(70'000, 9));
  CHECK(gpu.cublas_calls == 2);
}

TEST_CASE_METHOD(Simulated, "an alpha of zero keeps its NaNs, which cuBLAS would drop") {
  CHECK(std::isnan(squared(Runtime(alone()), filled(NAN, {1, 1}), {.alpha = 0})[0]));
  CHECK(gpu.cublas_calls == 0);
}

TEST_CASE_METHOD(Simulated, "cuDNN has a true float32, deterministic engine for real layers") {
  gpu.gpus = {{GENERATE(75, 90)}};
  const Runtime runtime(alone());
  for (const Layer& layer : real_layers()) {
    CAPTURE(to_string(layer.w));
    CHECK_FALSE(layer.uses(runtime, DType::f32, CUDNN_NUMERICAL_NOTE_TENSOR_CORE));
    CHECK(gpu.compiles == 0);
  }
}

TEST_CASE_METHOD(Simulated, "tf32 lets products use tensor cores, and declares their error") {
  const Runtime runtime(alone({{"tf32", "true"}}));
  squared(runtime, filled(1, {2, 2}));
  CHECK(gpu.tf32_products == 1);
  CHECK(real_layers()[3].uses(runtime, DType::f32, CUDNN_NUMERICAL_NOTE_TENSOR_CORE));
  const Backend device = runtime.backend("cuda");
  CHECK(device.query(AnyProblem::example(info_of<Gemm>, DType::f32)).tolerance > 1e-3);
  CHECK(device.query(AnyProblem::example(info_of<Gemm>, DType::f64)).tolerance == 0);
  CHECK(device.query(AnyProblem::example(info_of<Dot>, DType::f32)).tolerance == 0);
  CHECK_THROWS_WITH(Runtime(alone({{"tf32", "maybe"}})), ContainsSubstring("true or false"));
}

TEST_CASE_METHOD(Simulated,
                 "an engine that is not deterministic is used only if the config allows") {
  const auto uses_one = [](const Config& config) {
    const Runtime runtime(config);
    return std::ranges::any_of(real_layers(), [&](const Layer& layer) {
      return layer.uses(runtime, DType::f32, CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC);
    });
  };
  CHECK_FALSE(uses_one(alone()));
  CHECK(uses_one(alone({{"deterministic", "false"}})));
}

TEST_CASE_METHOD(Simulated, "a convolution is planned once, until many others have been") {
  const Runtime runtime(alone());
  CHECK(convolved(runtime) == Floats(256, 288));
  CHECK(gpu.cudnn_calls == 1);
  const int searches = gpu.searches;
  convolved(runtime);
  CHECK(gpu.searches == searches);

  gpu.has_engines = false;
  for (std::int64_t batch = 3; batch < 520; ++batch) {
    const auto dense = [](const Shape& shape) { return Operand(Layout::dense(DType::f32, shape)); };
    runtime.backend("cuda").prepare(AnyProblem::of<Convolution>(
        {}, {dense({batch, 1, 1}), dense({1, 1, 1}), dense({batch, 1, 1})}));
  }
  gpu.searches = 0;
  convolved(runtime);
  CHECK(gpu.searches > 0);
}

TEST_CASE_METHOD(Simulated, "with no engine, or with cuDNN off, a generated kernel convolves") {
  CHECK(convolved(Runtime(alone({{"cudnn", "false"}})), 2) == Floats(256, 18));
  CHECK(gpu.searches == 0);
  gpu.has_engines = false;
  CHECK(convolved(Runtime(alone()), 2) == Floats(256, 18));
  CHECK(gpu.cudnn_calls == 0);
}
