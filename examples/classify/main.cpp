// Says what a JPEG or PNG shows: graft-classify resnet18.onnx imagenet.txt photo.jpg
#include <fstream>
#include <graft/onnx.hpp>
#include <iostream>

#include "imagenet.hpp"

using namespace graft;

int main(int argc, char** argv) try {
  if (argc != 4) throw Error("Usage: graft-classify MODEL.onnx CLASSES.txt IMAGE");
  const Array scores = softmax(onnx::Model::load(argv[1])({load_image(argv[3])})[0]);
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
