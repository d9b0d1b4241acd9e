// Expressions on arrays. Every contender returns a fresh result each time.
#include <fmt/format.h>

#include <graft/graph.hpp>

#include "peers/python.hpp"

namespace bench {
namespace {

using graft::Array;
using Expression = Array (*)(const Array& x, const Array& y);

Array chain(const Array& x, const Array& y) { return tanh(x * y + 1) * sigmoid(x - y) + relu(x); }
Array sum(const Array& x, const Array& y) { return x + y; }
Array distance(const Array& x, const Array& y) { return mean(square(x - y)); }

auto inputs_of(std::int64_t size) {
  return [=] { return std::vector{random_tensor({size}, 1, 3), random_tensor({size}, 2, 3)}; };
}

/// `function` takes two arrays and gives an evaluated one.
template <class Function>
Contender graft_contender(std::string name, std::int64_t size, const Function& function) {
  const auto set_up = [=] {
    const std::vector<graft::Tensor> inputs = inputs_of(size)();
    const auto call = [function, x = Array(inputs[0]), y = Array(inputs[1])] {
      return function(x, y);
    };
    return Runner{timed(call), [call] { return call().template to_vector<float>(); }};
  };
  return {std::move(name), set_up};
}

}  // namespace

void add_array_rows(const Context& context, Rows& rows) {
  for (const std::int64_t size : {30'000, 1'000'000}) {
    const auto peer = [&](const char* name, const char* library, const char* variant) {
      return context.python->contender(name, {library, "chain", variant, inputs_of(size)});
    };
    rows.push_back(
        {.name = fmt::format("fused chain, {} elements", size),
         .graft = {graft_contender("compiled", size, graft::compile(context.runtime, chain))},
         .peers = {peer("JAX", "jax", "compiled"), peer("PyTorch", "torch", "eager"),
                   peer("PyTorch compiled", "torch", "compiled")}});
  }
  constexpr std::int64_t kSmall = 100;
  for (const auto& [name, expression] :
       {std::pair<const char*, Expression>{"sum", sum}, {"distance", distance}, {"chain", chain}}) {
    const auto uncompiled = [function = expression, runtime = context.runtime](const Array& x,
                                                                               const Array& y) {
      return evaluate(runtime, function(x, y));
    };
    rows.push_back({.name = fmt::format("small {}, {} elements", name, kSmall),
                    .graft = {graft_contender("uncompiled", kSmall, uncompiled),
                              graft_contender("compiled", kSmall,
                                              graft::compile(context.runtime, expression))},
                    .peers = {context.python->contender(
                        "PyTorch", {"torch", name, "eager", inputs_of(kSmall)})}});
  }
}

}  // namespace bench
