#include "derivatives/contenders.hpp"

namespace bench {
namespace {

using graft::Array;

template <class X>
X argument_of(const graft::Tensor& tensor) {
  if constexpr (std::is_same_v<X, Array>) {
    return Array(tensor);
  } else {
    X list;
    for (const double value : tensor.read<double>()) {
      list.push_back(Array::from<double>({}, {value}));
    }
    return list;
  }
}

/// `function` gives its arrays, of which the first is the value. The output is the others, if any.
template <class X, class Function>
Runner array_runner(const Problem& problem, const Function& function) {
  const std::vector<graft::Tensor> inputs = problem.inputs();
  const auto arguments =
      std::make_shared<std::pair<X, Array>>(argument_of<X>(inputs[0]), Array(inputs[1]));
  const auto call = [=] { return function(arguments->first, arguments->second); };
  const auto output = [=] {
    const std::vector<Array> results = graft::detail::leaves_of(call());
    std::vector<float> floats;
    for (const Array& result : std::span(results).subspan(results.size() > 1 ? 1 : 0)) {
      const std::vector<double> values = result.to_vector<double>();
      floats.insert(floats.end(), values.begin(), values.end());
    }
    return floats;
  };
  return {timed(call), output};
}

}  // namespace

template <class X>
Contender array_contender(const Context& context, const std::string& form, const Problem& problem,
                          ArrayFunction<X> function, ArrayWay way) {
  const auto runner_of = [=, runtime = context.runtime](const auto& work) {
    if (way.symbolic) return array_runner<X>(problem, graft::compile(runtime, work));
    return array_runner<X>(
        problem, [=](const X& x, const Array& data) { return evaluate(runtime, work(x, data)); });
  };
  const auto set_up = [=] {
    return way.with_gradient ? runner_of(graft::value_and_grad(function)) : runner_of(function);
  };
  return {(way.symbolic ? "symbolic " : "concrete ") + form, set_up};
}

template Contender array_contender(const Context&, const std::string&, const Problem&,
                                   ArrayFunction<Array>, ArrayWay);
template Contender array_contender(const Context&, const std::string&, const Problem&,
                                   ArrayFunction<std::vector<Array>>, ArrayWay);

}  // namespace bench
