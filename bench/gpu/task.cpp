#include "task.hpp"

#include <graft/io.hpp>

#include "peers/python.hpp"

namespace bench {

Contender Task::on_graft(std::string label, const graft::Runtime& runtime) const {
  return {std::move(label), [*this, runtime] {
            const auto call = set_up(runtime, inputs());
            const auto calls = [call, device = runtime.backends().at(0)] {
              for (std::int64_t i = 0; i < kCalls; ++i) {
                call();
              }
              device.wait();
            };
            return Runner{timed(calls), [call] {
                            return graft::io::convert(call(), graft::DType::f32).to_vector<float>();
                          }};
          }};
}

Contender Task::on_torch(const Context& context, const std::string& label,
                         const std::string& how) const {
  return context.python->contender(label, {"torch", work, how, inputs});
}

Row Task::row(const Context& context) const {
  return {.name = name,
          .graft = {on_graft("Graft", context.runtime)},
          .peers = {on_torch(context, "PyTorch", variant)},
          .calls = kCalls,
          .tolerance = 1e-4};
}

std::function<Task::Tensors()> random_tensors(std::vector<graft::Shape> shapes) {
  return [shapes = std::move(shapes)] {
    Task::Tensors tensors;
    for (const graft::Shape& shape : shapes) {
      tensors.push_back(random_tensor(shape, tensors.size()));
    }
    return tensors;
  };
}

}  // namespace bench
