// The examples that take a model, on small ones whose right answers are plain.
#include <stb/stb_image_write.h>

#include <nlohmann/json.hpp>

#include "support/catch.hpp"
#include "support/onnx_writer.hpp"
#include "support/scratch.hpp"

namespace {

using namespace graft::test;
using namespace graft::test::proto;

/// What the command prints, or nothing if it fails.
std::string output_in(const ScratchFolder& folder, const std::string& command) {
  const std::string line = "cd '" + folder.path().string() + "' && " + command + " >out";
  // NOLINTNEXTLINE(bugprone-command-processor,concurrency-mt-unsafe): our own, on one thread.
  return std::system(line.c_str()) == 0 ? contents_of(folder.path() / "out") : "";
}

}  // namespace

TEST_CASE("graft-classify names what is in the middle of a PNG or a JPEG") {
  const ScratchFolder folder;
  folder.write("colours.txt", "red\ngreen\nblue\n");
  folder.write(
      "colours.onnx",
      model(graph({port("x", {"1", "3", "224", "224"})}, {port("y", {"1", "3"})},
                  {node("GlobalAveragePool", {"x"}, {"m"}), node("Flatten", {"m"}, {"y"})})));
  // A green square, with more red than that beside it.
  constexpr int kWidth = 900;
  constexpr int kHeight = 300;
  std::vector<std::uint8_t> pixels(std::size_t{3} * kWidth * kHeight);
  for (int i = 0; i < kWidth * kHeight; ++i) {
    pixels[3 * i + (i % kWidth / kHeight == 1 ? 1 : 0)] = 255;
  }
  stbi_write_png((folder.path() / "a.png").c_str(), kWidth, kHeight, 3, pixels.data(), 0);
  stbi_write_jpg((folder.path() / "a.jpg").c_str(), kWidth, kHeight, 3, pixels.data(), 100);
  for (const std::string image : {"a.png", "a.jpg"}) {
    // The softmax of -0.485 / 0.229, 0.544 / 0.224 and -0.406 / 0.225.
    CHECK(output_in(folder, "'" GRAFT_CLASSIFY "' colours.onnx colours.txt " + image) ==
          "97% green\n");
  }
}

TEST_CASE("graft-fine-tune trains a model that was exported for one image at a time") {
  const ScratchFolder folder;
  folder.write(
      "m.onnx",
      model(graph({port("x", {"1", "1", "28", "28"})}, {port("y", {"1", "10"})},
                  {node("Conv", {"x", "filters"}, {"c"}, {ints_attribute("strides", {2, 2})}),
                   node("Relu", {"c"}, {"r"}), node("Reshape", {"r", "flat"}, {"f"}),
                   node("MatMul", {"f", "w"}, {"y"})},
                  {floats("filters", {4, 1, 4, 4}, spread(64, 0.3F)), ints("flat", {2}, {1, 676}),
                   floats("w", {676, 10}, spread(6760, 0.03F))})));
  CHECK(output_in(folder, "'" GRAFT_FINE_TUNE "' m.onnx --output ./m.onnx").empty());
  const auto result = nlohmann::json::parse(
      output_in(folder, "'" GRAFT_FINE_TUNE "' m.onnx --json --output w.safetensors"));
  CHECK(result.at("accuracy_before") < 0.3);
  CHECK(result.at("test_accuracy") > 0.78);
  CHECK_THAT(contents_of(folder.path() / "w.safetensors"), ContainsSubstring("filters"));
}
