#include "rows/inference.hpp"

#include <fmt/format.h>

#include <graft/io.hpp>
#include <random>

namespace bench {

namespace onnx = graft::onnx;

std::string Inference::name() const {
  const std::string length = tokens > 0 ? fmt::format(", {} tokens", tokens) : "";
  return fmt::format("ONNX {}, batch {}{}", title, batch, length);
}

std::vector<graft::Tensor> Inference::inputs() const {
  if (tokens == 0) return {random_tensor({batch, 3, 224, 224}, 1)};
  std::minstd_rand random;
  const graft::Tensor ids(graft::DType::i64, {batch, tokens});
  for (std::int64_t& id : ids.overwrite<std::int64_t>()) {
    id = 1000 + static_cast<std::int64_t>(random() % 19000);
  }
  const graft::Tensor mask = graft::Tensor::like(ids);
  std::ranges::fill(mask.overwrite<std::int64_t>(), 1);
  return {ids, mask};
}

std::function<graft::Array()> loaded(const graft::Runtime& runtime,
                                     const std::filesystem::path& file,
                                     const std::vector<graft::Tensor>& tensors, Loader load) {
  const onnx::Model model = load(file);
  onnx::NamedArrays inputs;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    inputs.emplace(model.inputs()[i].name, graft::Array(tensors[i]));
  }
  return [session = onnx::Session(runtime, model), inputs] {
    return session.run(inputs).begin()->second;
  };
}

Runner runner_for(const std::function<graft::Array()>& run) {
  return {timed([run] { run().tensor().read_bytes(); }), [run] {
            return graft::io::convert(run().tensor(), graft::DType::f32).to_vector<float>();
          }};
}

}  // namespace bench
