// What NVRTC makes of the generated kernels, and what the whole backend computes on the simulator.
#include <graft/check.hpp>

#include "fixtures.hpp"
#include "kernels/compiler.hpp"
#include "kernels/dialect.hpp"
#include "plugins/kernel_source/sources.hpp"
#include "support/scratch.hpp"

using namespace graft;
using namespace graft::test;

TEST_CASE("every kernel compiles to machine code for the oldest GPUs and for Hopper") {
  const int architecture = GENERATE(75, 90);
  const std::set<std::string> sources = every_source(cuda::cuda_target());
  REQUIRE(sources.size() > 50);
  for (const std::string& source : sources) {
    CHECK_NOTHROW(cuda::compile_to_cubin(source, architecture));
  }
}

TEST_CASE("a large Map moves 16 bytes at once, and keeps its arguments out of local memory") {
  const Problem<Map> copy =
      dense<Map>(identity_program(DType::f32), {{1 << 20}, {1 << 20}}, {DType::f32});
  // The simulator hands over the PTX.
  const std::string ptx =
      cuda::compile_to_cubin(*sources_of(copy, cuda::cuda_target()).begin(), 90);
  CHECK_THAT(ptx, ContainsSubstring("ld.global.v4") && ContainsSubstring("st.global.v4"));
  CHECK_THAT(ptx, !ContainsSubstring(".local"));
}

// The whole suite takes the interpreter many minutes, so this is a part of each kernel and library.
TEST_CASE_METHOD(Simulated, "the backend conforms") {
  // clang-format off
  const char* cases = GENERATE(
      "sigmoid/float32", "tanh/float16", "log_softmax/float32/classes", "softmax/float32/very_long_row",
      "gemm/float32/13x17x19", "gemm/float64/13x17x19", "gemm/float16/13x17x19",
      "gemm/float32/65x133x37_alpha-0.7_beta1.3", "gemv/float32", "axpy/float32", "scal/float64",
      "swap/float32", "dot/float32", "asum/float64", "nrm2/float32/67",
      "convolution/float32/3x3", "convolution/float64/uneven", "convolution/float32/groups",
      "convolution_data_gradient/float32/uneven", "convolution_filter_gradient/float32/3x3",
      "fused_convolution/float32/3x3_bias_relu", "fused_gemm/float32/13x17x19_bias_residual_relu",
      "max_pool_gradient/float32/3d", "average_pool/float32/3d", "lrn_gradient/float32/even_size",
      "im2col/float32/3d", "gather/float32/middle_by_int64", "scatter/float32/all_alike_by_int64",
      "reduce/argmax/float32/long_outer", "scan/sum/float32/inner", "recurrence/affine/float32",
      "map/sin", "map/pow/float64", "map/divide/int64", "map/cast/float32", "map/random/1");
  // clang-format on
  static const ScratchFolder cache;
  const check::Summary summary = check::run(
      {.plugin = "cuda", .config = {.cache_dir = cache.path()}, .only = cases, .isolate = false});
  for (const check::Outcome& outcome : summary.outcomes) {
    INFO(outcome.name << ": " << outcome.detail);
    CHECK(outcome.status == check::Status::passed);
  }
  CHECK(summary.passed());
  CHECK(gpu.living == 0);
}
