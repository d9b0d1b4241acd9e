// What ONNX's own cases leave out.
#include <algorithm>
#include <cmath>
#include <limits>

#include "fixtures.hpp"
#include "support/scratch.hpp"

using namespace graft;
using namespace graft::test;
using namespace graft::test::proto;

TEST_CASE("Softmax before opset 13 takes all the later axes as one") {
  const auto at_opset = [](std::int64_t opset) {
    const Bytes body =
        graph({port("x", {"1", "2", "2"})}, {port("y", {})}, {node("Softmax", {"x"}, {"y"})});
    return output_of(model(body, opset), {{"x", zeros({1, 2, 2})}}).to_vector<float>();
  };
  CHECK(at_opset(12) == Floats(4, 0.25));
  CHECK(at_opset(13) == Floats(4, 0.5));
}

TEST_CASE(
    "batch normalisation goes into the filters before it, and its statistics are no weights") {
  const Bytes bytes =
      model(graph({port("x", {"1", "1", "1", "2"})}, {port("y", {})},
                  {node("Conv", {"x", "w", "b"}, {"c"}),
                   node("BatchNormalization", {"c", "scale", "shift", "mean", "variance"}, {"n"}),
                   node("Relu", {"n"}, {"y"})},
                  {floats("w", {2, 1, 1, 1}, {2, -1}), floats("b", {2}, {1, 3}),
                   floats("scale", {2}, {6, 2}), floats("shift", {2}, {1, 0}),
                   floats("mean", {2}, {3, -2}), floats("variance", {2}, {9, 16})}));
  const onnx::NamedArrays inputs{{"x", floats_of({1, 1, 1, 2}, {1, 2})}};
  // (2 x + 1 - 3) / 3 * 6 + 1, and (3 - x + 2) / 4 * 2
  CHECK_THAT(output_of(bytes, inputs).to_vector<float>(), close_to({1, 5, 2, 1.5}));
  CHECK(steps_of(bytes, inputs) == std::vector<std::string>{"fused_convolution"});
  CHECK(parsed(bytes).weight_names() == std::vector<std::string>{"w", "b", "scale", "shift"});
}

TEST_CASE("batch statistics are no weights behind a cast or in a function") {
  const List all{"x", "scale", "shift", "mean", "variance"};
  const Bytes function = field(1, "Norm") + fields(4, all) + field(5, "y") +
                         field(7, node("BatchNormalization", all, {"y"})) + field(10, "own");
  const Bytes body = graph({port("x", {"1", "1"})}, {port("y", {})},
                           {node("Cast", {"stored"}, {"mean"}, {field(1, "to") + field(3, kFloat)}),
                            node("Norm", all, {"y"}) + field(7, "own")},
                           {floats("scale", {1}, {1}), floats("shift", {1}, {0}),
                            floats("stored", {1}, {0}), floats("variance", {1}, {1})});
  CHECK(parsed(model(body) + field(25, function)).weight_names() == List{"scale", "shift"});
}

TEST_CASE("the nearest pixel is found although a scale is inexact") {
  const List attributes{text_attribute("coordinate_transformation_mode", "asymmetric"),
                        text_attribute("nearest_mode", "floor")};
  const Bytes body = graph({port("x", {"10"})}, {port("y", {})},
                           {node("Resize", {"x", "", "scale"}, {"y"}, attributes)},
                           {floats("scale", {1}, {0.8F})});
  CHECK(output_of(model(body), {{"x", arange(10, DType::f32)}}).to_vector<float>() ==
        Floats{0, 1, 2, 3, 5, 6, 7, 8});
}

TEST_CASE("ceil_mode holds with auto_pad VALID") {
  const List attributes{ints_attribute("kernel_shape", {2}), ints_attribute("strides", {2}),
                        text_attribute("auto_pad", "VALID"), field(1, "ceil_mode") + field(3, 1)};
  const Bytes body = graph({port("x", {"1", "1", "5"})}, {port("y", {})},
                           {node("MaxPool", {"x"}, {"y"}, attributes)});
  CHECK(output_of(model(body), {{"x", floats_of({1, 1, 5}, {1, 2, 3, 4, 5})}}).to_vector<float>() ==
        Floats{2, 4, 5});
}

TEST_CASE("MaxUnpool takes four spatial axes") {
  const List attributes{ints_attribute("kernel_shape", {1, 1, 2, 2}),
                        ints_attribute("strides", {1, 1, 2, 2})};
  const Ints shape{1, 1, 1, 1, 1, 2};
  const Bytes body = graph({}, {port("y", {})}, {node("MaxUnpool", {"x", "i"}, {"y"}, attributes)},
                           {floats("x", shape, {1, 2}), ints("i", shape, {0, 7})});
  const Array y = output_of(model(body));
  CHECK(y.shape() == Shape{1, 1, 1, 1, 2, 4});
  CHECK(y.to_vector<float>() == Floats{1, 0, 0, 0, 0, 0, 0, 2});
}

TEST_CASE("an operator that trains by default before opset 7 is refused") {
  const Bytes body = graph({port("x", {"1"})}, {port("y", {})}, {node("Dropout", {"x"}, {"y"})});
  CHECK_THROWS_WITH(parsed(model(body, 6)), ContainsSubstring("Dropout with is_test = 0"));
}

TEST_CASE("a scatter with repeated indices keeps the last update, or reduces them all") {
  const auto scattered = [](const std::string& reduction) {
    const Bytes body =
        graph({port("x", {"4"})}, {port("y", {})},
              {node("ScatterElements", {"x", "at", "new"}, {"y"},
                    {text_attribute("reduction", reduction)})},
              {ints("at", {5}, {1, -1, 1, 9, 1}), floats("new", {5}, {2, 3, 7, 8, 5})});
    return output_of(model(body), {{"x", floats_of({4}, {10, 3, 30, 40})}}).to_vector<float>();
  };
  CHECK(scattered("none") == Floats{10, 5, 30, 3});
  CHECK(scattered("mul") == Floats{10, 210, 30, 120});
  CHECK(scattered("max") == Floats{10, 7, 30, 40});
}

TEST_CASE("integer products and powers are exact past a double's precision") {
  constexpr std::int64_t kLarge = (std::int64_t{1} << 60) + 1;
  const auto of = [](const Bytes& type, const Ints& a, const Ints& b) {
    const Bytes body = graph({port("a", {"2"}, kInt64)}, {port("y", {}, kInt64)},
                             {node(type, {"a", "b"}, {"y"})}, {ints("b", {2}, b)});
    return output_of(model(body), {{"a", Array::from<std::int64_t>({2}, a)}})
        .to_vector<std::int64_t>();
  };
  CHECK(of("MatMul", {kLarge, 1}, {3, 4}) == Ints{3 * kLarge + 4});
  CHECK(of("Pow", {3, -1}, {39, -101}) == Ints{4052555153018976267, -1});
}

TEST_CASE("an If on data is a branch, and a Loop on data runs until its condition fails") {
  const auto side = [](const Bytes& type) {
    return graph({}, {port("r", {})}, {node(type, {"x"}, {"r"})});
  };
  const Bytes choice = model(graph(
      {port("x", {})}, {port("y", {})},
      {node("Greater", {"x", "ten"}, {"big"}), node("If", {"big"}, {"y"},
                                                    {graph_attribute("then_branch", side("Sqrt")),
                                                     graph_attribute("else_branch", side("Neg"))})},
      {floats("ten", {}, {10})}));
  const auto chosen =
      compile(Runtime(), [imported = parsed(choice)](const Array& x) { return imported({x})[0]; });
  CHECK(chosen(full({}, 16)).item<float>() == 4);
  CHECK(chosen(full({}, 9)).item<float>() == -9);

  const Bytes doubling =
      graph({port("i", {}, kInt64), port("c", {}, kBool), port("v", {})},
            {port("more", {}, kBool), port("twice", {})},
            {node("Add", {"v", "v"}, {"twice"}), node("Less", {"twice", "limit"}, {"more"})});
  const Bytes loop =
      model(graph({port("x", {})}, {port("y", {})},
                  {node("Less", {"x", "limit"}, {"go"}),
                   node("Loop", {"", "go", "x"}, {"y"}, {graph_attribute("body", doubling)})},
                  {floats("limit", {}, {100})}));
  const onnx::Session session(Runtime(), parsed(loop));
  for (const auto& [start, end] : {std::pair(1, 128), std::pair(3, 192), std::pair(500, 500)}) {
    CHECK(session.run({{"x", full({}, start)}}).at("y").item<float>() == end);
  }
}

TEST_CASE("the manual lists the operators from the code's own table") {
  const std::string manual = contents_of(GRAFT_OPERATORS_PAGE);
  const std::string tables = onnx::operator_tables();
  INFO("The page should end with:\n" << tables);
  CHECK(manual.ends_with(tables));
}

TEST_CASE("an integer convolution is exact at a size where floats would take Winograd's method") {
  const Bytes bytes = model(
      graph({port("x", {"1", "c", "h", "h"}, kUint8), port("w", {"c", "c", "3", "3"}, kUint8)},
            {port("y", {}, kInt32)}, {node("ConvInteger", {"x", "w"}, {"y"})}));
  const auto bytes_of = [](const Shape& shape) {
    return cast(random::uniform(random::key(1), shape) * 256, DType::u8);
  };
  const onnx::NamedArrays inputs{{"x", bytes_of({1, 32, 26, 26})}, {"w", bytes_of({32, 32, 3, 3})}};
  const Array direct =
      convolution(cast(inputs.at("x"), DType::f64), cast(inputs.at("w"), DType::f64));
  const Array expected = evaluate(Runtime({.backends = {"reference"}}), cast(direct, DType::i32));
  CHECK(std::ranges::equal(output_of(bytes, inputs).to_vector<std::int32_t>(),
                           expected.to_vector<std::int32_t>()));
}

TEST_CASE("Pad reflects alike with few lines and with many") {
  const std::int64_t lines = GENERATE(1, 40);
  const Bytes body = graph({port("x", {"lines", "3"})}, {port("y", {})},
                           {node("Pad", {"x", "pads"}, {"y"}, {text_attribute("mode", "reflect")})},
                           {ints("pads", {4}, {0, 2, 0, 1})});
  Floats x;
  Floats expected;
  for (std::int64_t line = 0; line < lines; ++line) {
    const auto a = static_cast<float>(3 * line);
    x.insert(x.end(), {a, a + 1, a + 2});
    expected.insert(expected.end(), {a + 2, a + 1, a, a + 1, a + 2, a + 1});
  }
  CHECK(output_of(model(body), {{"x", floats_of({lines, 3}, x)}}).to_vector<float>() == expected);
}

TEST_CASE("GridSample gives zero outside the image, whatever its border holds") {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const Bytes body = graph({}, {port("y", {})}, {node("GridSample", {"x", "grid"}, {"y"})},
                           {floats("x", {1, 1, 2, 2}, {kInfinity, 1, 2, 3}),
                            floats("grid", {1, 1, 3, 2}, {-5, -5, -kInfinity, 0, 1, 1})});
  CHECK(output_of(model(body)).to_vector<float>() == Floats{0, 0, 0.75});
}

TEST_CASE("GridSample interpolates a NaN at a NaN coordinate") {
  const List attributes{text_attribute("mode", GENERATE("linear", "cubic"))};
  const Bytes body = graph(
      {}, {port("y", {})}, {node("GridSample", {"x", "grid"}, {"y"}, attributes)},
      {floats("x", {1, 1, 2, 2}, {0, 1, 2, 3}), floats("grid", {1, 1, 1, 2}, {std::nanf(""), 0})});
  CHECK(std::isnan(output_of(model(body)).to_vector<float>()[0]));
}
