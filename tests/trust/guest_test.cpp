// Graft is a guest in the application's process.
#include <cfenv>
#include <csignal>
#include <graft/graph.hpp>

#include "support/catch.hpp"

namespace {

using namespace graft;

std::map<int, void (*)(int)> signal_handlers() {
  std::map<int, void (*)(int)> handlers;
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) == 0) handlers[signal] = action.sa_handler;
  }
  return handlers;
}

Array layer(const Array& x) { return sum(sigmoid(matmul(x, x)) / 3); }

}  // namespace

TEST_CASE("no backend leaves signal handlers or floating-point modes changed") {
  const std::string backend = GENERATE("native", "reference", "blas?", "mpi?", "opencl?", "cuda?");
  CAPTURE(backend);
  const auto handlers = signal_handlers();
  {
    const Runtime runtime({.backends = {backend, "native?"}, .threads = 2});
    CHECK(evaluate(runtime, layer(zeros({3, 3}))).item<float>() == Approx(1.5));
    for (const auto& [signal, handler] : signal_handlers()) {
      CAPTURE(signal);
      CHECK(handler == handlers.at(signal));
    }
  }
  CHECK(std::fegetround() == FE_TONEAREST);
  CHECK(fegetexcept() == 0);
  const volatile float subnormal = 1e-40F;
  CHECK(subnormal * 2 > subnormal);
}

TEST_CASE("tensors, kernels and programs may be statics that outlive their runtime") {
  const auto runtime = [] {
    return Runtime({.backends = {"async", "native"}, .plugin_path = {GRAFT_TEST_PLUGIN_DIR}});
  };
  static const Tensor x = Tensor::zeros(DType::f32, {2});
  static const Kernel kernel = runtime().require<Sigmoid>().prepare(x, x);
  static const Program program = compile(runtime(), layer).program(zeros({3, 3}));
  static const Array lazy = layer(zeros({3, 3}));

  kernel.sync_and_run(std::array{&x, &x});
  CHECK(x.to_vector<float>() == std::vector{0.5F, 0.5F});
  const Tensor zero = Tensor::zeros(DType::f32, {3, 3});
  CHECK(program.run(std::array{&zero})[0].read<float>()[0] == Approx(1.5));
  CHECK(evaluate(runtime(), lazy).item<float>() == Approx(1.5));
}
