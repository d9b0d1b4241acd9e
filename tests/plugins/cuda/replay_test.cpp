// Recordings as CUDA graphs, on the simulator.
#include <graft/core/recording.hpp>
#include <graft/nn.hpp>
#include <numeric>

#include "fixtures.hpp"
#include "plugins/kernel_source/training.hpp"

using namespace graft;
using namespace graft::test;

TEST_CASE_METHOD(Simulated, "a replay copies many tensors, of any size and alignment") {
  const Runtime runtime(alone());
  std::vector<std::uint8_t> bytes(20'000);
  std::ranges::iota(bytes, 0);
  const Tensor source = Tensor::from<std::uint8_t>({20'000}, bytes);
  std::vector<Tensor> stand_ins;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  // More than one launch takes, from one byte to several blocks.
  for (std::int64_t i = 0; i < 70; ++i) {
    inputs.push_back(source.slice(0, {4 * i, 4 * i + 1 + 3 * i * i}));
    outputs.push_back(Tensor::like(inputs.back()));
    stand_ins.push_back(Tensor::like(inputs.back()));
  }
  const Tensor number = filled(1, {1});
  Recording recording({{runtime.require<Scal>().prepare({2}, number), {number}}}, stand_ins,
                      stand_ins);
  const auto list_of = [](const std::vector<Tensor>& tensors) {
    std::vector<const Tensor*> list(tensors.size());
    std::ranges::iota(list, tensors.data());
    return list;
  };
  recording.replay(list_of(inputs), list_of(outputs));
  CHECK(gpu.launches == 4);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    CHECK(std::ranges::equal(outputs[i].read_bytes(), inputs[i].read_bytes()));
  }
}

TEST_CASE_METHOD(Simulated,
                 "a CNN trains along native's loss curve, with one graph for each step") {
  const Doubles expected = loss_curve(runtime_on({"native"}), 3);
  CHECK(distance(loss_curve(Runtime(alone()), 3), expected) < 1e-4);
  CHECK(gpu.graph_launches == std::ssize(expected) - 2);
  CHECK(gpu.cudnn_calls > 0);
  CHECK(gpu.living == 0);
}

TEST_CASE_METHOD(Simulated, "a loop is replayed unrolled, and nothing is launched but its copies") {
  const auto turns = [](const Array& start, const Array& rows) {
    return scan([](const Array& h, const Array& row) { return tanh(matmul(h, h) + row); }, start,
                rows);
  };
  const Runtime host = runtime_on({"native"});
  const auto compiled = compile(Runtime(alone()), turns);
  std::mt19937 random(1);
  const bool is_graph_refused = GENERATE(false, true);
  if (is_graph_refused) gpu.instantiate_status = cudaErrorMemoryAllocation;
  for (int call = 0; call < 4; ++call) {
    gpu.launches = gpu.cublas_calls = 0;
    const Array start = random_array({3, 3}, random);
    const Array rows = random_array({5, 3, 3}, random);
    CHECK(distance(values_of(host, compiled(start, rows)), values_of(host, turns(start, rows))) <
          1e-12);
  }
  CHECK(gpu.graph_launches == (is_graph_refused ? 0 : 2));
  CHECK(gpu.cublas_calls == (is_graph_refused ? 5 : 0));
  CHECK((gpu.launches == 2) != is_graph_refused);
}
