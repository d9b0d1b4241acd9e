// BLAS levels 1 and 2 on each backend, beside the library that does the same work on that device.
#include <fmt/format.h>

#include <graft/capabilities/blas.hpp>

#include "peers/clblast.hpp"
#include "peers/openblas.hpp"

namespace bench {
namespace {

/// Positive numbers, so that a sum does not cancel and outputs can be compared by their norms.
graft::Tensor positive_tensor(const graft::Shape& shape, unsigned seed) {
  graft::Tensor tensor = random_tensor(shape, seed);
  for (float& value : tensor.update<float>()) {
    value = std::abs(value);
  }
  return tensor;
}

VectorWork work_of(Routine routine, std::int64_t size) {
  const std::int64_t side = routine == Routine::gemv ? size : 1;
  return {routine, positive_tensor({size}, 1), positive_tensor({size}, 2),
          positive_tensor({side, side}, 3), positive_tensor({}, 4)};
}

template <class C>
struct Call {
  Routine routine;
  typename C::Params params;
  std::vector<graft::Tensor VectorWork::*> operands;

  Runner on(const graft::Runtime& runtime, std::int64_t size) const {
    const auto work = std::make_shared<const VectorWork>(work_of(routine, size));
    std::vector<const graft::Tensor*> tensors;
    tensors.reserve(operands.size());
    for (const auto operand : operands) {
      tensors.push_back(&((*work).*operand));
    }
    const auto call = [work, tensors, params = params, handle = runtime.require<C>(),
                       backend = runtime.backends()[0]] {
      handle.call(graft::params_bytes<C>(params), tensors);
      backend.wait();
    };
    return {timed(call), values_of(work->output())};
  }
};

template <class C>
void add_rows(const graft::Runtime& runtime, Rows& rows, const Call<C>& call) {
  const std::string& backend = runtime.backends()[0].name();
  const Routine routine = call.routine;
  for (const std::int64_t size :
       routine == Routine::gemv ? std::array{200, 3000} : std::array{10'000, 8'000'000}) {
    const Contender openblas{"OpenBLAS", [=] { return openblas_vectors(work_of(routine, size)); }};
    const Contender clblast{"CLBlast",
                            [=] { return clblast_vectors(runtime, work_of(routine, size)); }};
    rows.push_back({.name = fmt::format("{} {}, on {}", graft::info_of<C>.name, size, backend),
                    .graft = {{"managed", [=] { return call.on(runtime, size); }}},
                    .peers = {backend == "opencl" ? clblast : openblas},
                    // The libraries add millions of terms in a few float32 accumulators.
                    .tolerance = 1e-3});
  }
}

}  // namespace

void add_vector_rows(const Context& context, Rows& rows) {
  using namespace graft;
  using W = VectorWork;
  for (const char* backend : {"native", "blas", "opencl"}) {
    const auto runtime = context.runtime_on(backend);
    if (!runtime) continue;
    add_rows<Axpy>(*runtime, rows, {Routine::axpy, {W::kAlpha}, {&W::x, &W::y}});
    add_rows<Scal>(*runtime, rows, {Routine::scal, {W::kAlpha}, {&W::x}});
    add_rows<Swap>(*runtime, rows, {Routine::swap, {}, {&W::x, &W::y}});
    add_rows<Dot>(*runtime, rows, {Routine::dot, {}, {&W::x, &W::y, &W::result}});
    add_rows<Nrm2>(*runtime, rows, {Routine::nrm2, {}, {&W::x, &W::result}});
    add_rows<Asum>(*runtime, rows, {Routine::asum, {}, {&W::x, &W::result}});
    add_rows<Gemv>(*runtime, rows, {Routine::gemv, {}, {&W::matrix, &W::x, &W::y}});
  }
}

}  // namespace bench
