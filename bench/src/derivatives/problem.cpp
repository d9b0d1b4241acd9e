#include "derivatives/problem.hpp"

#include <fmt/format.h>

#include <graft/scalar.hpp>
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

Contender scalar_contender(std::string name, const Problem& problem, const ScalarWay& way) {
  const auto waiting = std::make_shared<std::shared_ptr<Buffers>>();
  // This runs before the clock starts and the memory is noted.
  const auto process = [=] {
    std::shared_ptr<Buffers>& buffers = *waiting = problem.buffers->lock();
    if (!buffers) {
      const std::vector<graft::Tensor> inputs = problem.inputs();
      buffers = std::make_shared<Buffers>(
          Buffers{inputs, inputs[0].read<double>(), inputs[1].read<double>(), {}});
      *problem.buffers = buffers;
    }
    buffers->gradient.assign(buffers->x.size(), NAN);  // Not the last contender's answer.
    graft::scalar::release_tapes();
    return getpid();
  };
  const auto set_up = [=] {
    const std::shared_ptr<Buffers> buffers = std::move(*waiting);
    way.prepare(*buffers);
    const auto call = [=] { return way.work(buffers->x, buffers->data, buffers->gradient); };
    const auto output = [=] {
      const std::vector<double>& gradient = buffers->gradient;
      return way.with_gradient ? std::vector<float>(gradient.begin(), gradient.end())
                               : std::vector{static_cast<float>(call())};
    };
    return Runner{timed(call), output};
  };
  return {std::move(name), set_up, process};
}

}  // namespace bench
