// What NVRTC makes of the generated kernels, and what the whole backend computes on the simulator.
#include <graft/check.hpp>

#include "fixtures.hpp"
#include "kernels/compiler.hpp"
#include "kernels/dialect.hpp"
#include "plugins/kernel_source/sources.hpp"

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
      "gemm/float32/13x17x19", "gemm/float64/13x17x19", "gemm/float16/13x17x19");
  // clang-format on
  const check::Summary summary = check::run({.plugin = "cuda", .only = cases, .isolate = false});
  for (const check::Outcome& outcome : summary.outcomes) {
    INFO(outcome.name << ": " << outcome.detail);
    CHECK(outcome.status == check::Status::passed);
  }
  CHECK(summary.passed());
  CHECK(gpu.living == 0);
}
