#include "fixtures.hpp"

using namespace graft;

TEST_CASE("the model zoo's MNIST model gets 9,891 of 10,000 right") {
  const char* folder = std::getenv("GRAFT_SAMPLE_DATA");  // NOLINT(concurrency-mt-unsafe)
  if (!folder) {
    WARN("Skipped: GRAFT_SAMPLE_DATA names no folder");
    return;
  }
  const std::filesystem::path data = std::filesystem::path(folder) / "mnist";
  const onnx::Model digits = onnx::Model::load(data / "mnist.onnx");
  const Array images(io::read_idx(data / "t10k-images-idx3-ubyte.gz").reshape({-1, 1, 1, 28, 28}));
  const Array labels(io::read_idx(data / "t10k-labels-idx1-ubyte.gz"));
  const auto guess = compile(Runtime(), [&](const Array& image) {
    return argmax(digits({cast(image, DType::f32)})[0], 1);
  });
  int right = 0;
  for (std::int64_t i = 0; const std::uint8_t label : labels.to_vector<std::uint8_t>()) {
    const Array image(images.tensor().slice(0, {i, i + 1}).reshape({1, 1, 28, 28}));
    if (guess(image).item<std::int64_t>() == label) ++right;
    ++i;
  }
  CHECK(right == 9891);
}
