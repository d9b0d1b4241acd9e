// Says what a JPEG or PNG shows: graft-classify resnet18.onnx imagenet.txt photo.jpg
#include <stb/stb_image.h>

#include <fstream>
#include <graft/onnx.hpp>
#include <iostream>

using namespace graft;

namespace {

/// The matrix that smoothly scales the middle `span` of `count` pixels to 224.
Array scaling(int count, double span) {
  const Array centres = (arange(224, DType::f32) - 111.5) * (span / 224) + (count - 1) / 2.0;
  const Array distances = abs(expand_dims(centres, 1) - arange(count, DType::f32));
  const Array weights = maximum(1 - distances / std::max(span / 224, 1.0), 0);
  return weights / sum(weights, 1, true);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw Error("Usage: graft-classify MODEL.onnx CLASSES.txt IMAGE");
  int width = 0;
  int height = 0;
  const std::shared_ptr<stbi_uc> data(stbi_load(argv[3], &width, &height, nullptr, 3),
                                      stbi_image_free);
  if (!data) throw Error(std::string(argv[3]) + ": " + stbi_failure_reason());
  const Array bytes(
      Tensor::wrap(Layout::dense(DType::u8, {height, width, 3}), data.get(), false, data));

  const double span = 0.875 * std::min(width, height);
  const Array planes = transpose(cast(bytes, DType::f32) / 255, {2, 0, 1});
  const Array cropped =
      matmul(scaling(height, span), matmul(planes, transpose(scaling(width, span))));
  const Array image = (cropped - Array::from({1, 3, 1, 1}, {0.485F, 0.456F, 0.406F})) /
                      Array::from({1, 3, 1, 1}, {0.229F, 0.224F, 0.225F});
  const Array scores = softmax(onnx::Model::load(argv[1])({image})[0]);
  const auto [best, score] = evaluate(Runtime(), std::pair(argmax(scores, 1), max(scores)));

  std::ifstream classes(argv[2]);
  std::string name;
  for (std::int64_t line = 0; line <= best.item<std::int64_t>(); ++line) {
    if (!std::getline(classes, name)) throw Error(std::string(argv[2]) + " lacks a class's name");
  }
  std::cout << static_cast<int>(100 * score.item<float>()) << "% " << name << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
