#include <fmt/format.h>

#include <graft/capabilities/activation.hpp>

#include "peers/eigen.hpp"
#include "peers/onednn.hpp"

namespace bench {
namespace {

struct Size {
  std::int64_t elements;
  std::int64_t calls;
};

// Beyond this, operands outgrow the caches and the copy ceiling applies.
constexpr std::int64_t kCachedElements = 1'000'000;

/// `call` takes the operands of a function or of its gradient.
template <bool Gradient, class Call>
Runner graft_runner(const ActivationWork& work, const Call& call) {
  const auto calls = [=] {
    for (std::int64_t i = 0; i < work.calls; ++i) {
      if constexpr (Gradient) {
        call(work.input, work.dy, work.output);
      } else {
        call(work.input, work.output);
      }
    }
  };
  return {timed(calls), values_of(work.output)};
}

template <class Forward, class C>
Row row_of(const Context& context, Function function, Size size) {
  constexpr bool kGradient = !std::is_same_v<Forward, C>;
  const auto make_work = [=, runtime = context.runtime] {
    const graft::Tensor input = random_tensor({size.elements}, 1, 4);
    if (kGradient) runtime.require<Forward>()(input, input);
    input.update<float>();  // Peers and Graft alike start from host memory.
    return ActivationWork{function,
                          kGradient,
                          size.calls,
                          input,
                          random_tensor({size.elements}, 2),
                          graft::Tensor::zeros(graft::DType::f32, {size.elements})};
  };
  const auto handle = context.runtime.require<C>();
  const auto plain = [=] {
    const ActivationWork work = make_work();
    const graft::Kernel kernel = handle.prepare(
        graft::AnyProblem::of<C>({}, std::vector(C::roles.size(), work.input.operand())));
    work.input.sync(kernel.backend());
    work.dy.sync(kernel.backend());
    return graft_runner<kGradient>(work, kernel);
  };
  const auto moved = static_cast<double>(C::roles.size() * sizeof(float) * size.elements);
  return {.name = fmt::format("{}, {} elements", graft::info_of<C>.name, size.elements),
          .graft = {{"plain", plain},
                    {"managed", [=] { return graft_runner<kGradient>(make_work(), handle); }}},
          .peers = {{"Eigen", [=] { return eigen_activation(make_work()); }},
                    {"oneDNN", [=] { return onednn_activation(make_work()); }}},
          .calls = size.calls,
          .bytes = size.elements > kCachedElements ? moved : 0};
}

}  // namespace

void add_activation_rows(const Context& context, Rows& rows) {
  using namespace graft;
  for (const Size size : {Size{100, 1000}, Size{10'000, 10}, Size{10'000'000, 1}}) {
    rows.push_back(row_of<Sigmoid, Sigmoid>(context, Function::sigmoid, size));
    rows.push_back(row_of<Sigmoid, SigmoidGradient>(context, Function::sigmoid, size));
    rows.push_back(row_of<Tanh, Tanh>(context, Function::tanh, size));
    rows.push_back(row_of<Tanh, TanhGradient>(context, Function::tanh, size));
    rows.push_back(row_of<Relu, Relu>(context, Function::relu, size));
    rows.push_back(row_of<Relu, ReluGradient>(context, Function::relu, size));
  }
}

}  // namespace bench
