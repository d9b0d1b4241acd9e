// Recordings as CUDA graphs, on the simulator.
#include <graft/core/recording.hpp>
#include <numeric>

#include "fixtures.hpp"

using namespace graft;
using namespace graft::test;

TEST_CASE_METHOD(Simulated, "a replay copies many tensors, of any size and alignment") {
  const Runtime runtime(alone());
  std::vector<std::uint8_t> bytes(20'000);
  std::iota(bytes.begin(), bytes.end(), 0);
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
    std::iota(list.begin(), list.end(), tensors.data());
    return list;
  };
  recording.replay(list_of(inputs), list_of(outputs));
  CHECK(gpu.launches == 4);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    CHECK(std::ranges::equal(outputs[i].read_bytes(), inputs[i].read_bytes()));
  }
}
