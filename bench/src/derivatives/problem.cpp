#include "derivatives/problem.hpp"

#include <fmt/format.h>

#include <random>

#include "peers/python.hpp"

namespace bench {

std::string Problem::row_name(std::string_view form) const {
  return fmt::format("derivatives: {}, {}, {}", name, size, form);
}

Contender Problem::python_peer(const Context& context, std::string title,
                               const std::string& library, std::string variant) const {
  return context.python->contender(std::move(title),
                                   {library + "_derivatives", name, std::move(variant), inputs});
}

graft::Tensor random_doubles(const graft::Shape& shape, double centre, double radius) {
  std::mt19937_64 random(graft::element_count(shape));
  std::uniform_real_distribution<double> uniform(centre - radius, centre + radius);
  graft::Tensor tensor(graft::DType::f64, shape);
  for (double& value : tensor.overwrite<double>()) {
    value = uniform(random);
  }
  return tensor;
}

Runner scalar_runner(const Problem& problem, const ScalarWork& work, bool with_gradient) {
  const std::vector<graft::Tensor> inputs = problem.inputs();
  const Numbers x = inputs[0].read<double>();
  const Numbers data = inputs[1].read<double>();
  const auto gradient = std::make_shared<std::vector<double>>(with_gradient ? x.size() : 0);
  const auto call = [=, kept = inputs] { return work(x, data, *gradient); };
  const auto output = [=] {
    return with_gradient ? std::vector<float>(gradient->begin(), gradient->end())
                         : std::vector{static_cast<float>(call())};
  };
  return {timed(call), output};
}

Contender hand_written(const Problem& problem, const ScalarWork& work, bool with_gradient) {
  return {"hand-written", [=] { return scalar_runner(problem, work, with_gradient); }};
}

}  // namespace bench
