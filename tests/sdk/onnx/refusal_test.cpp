// Models that are unsupported, damaged or hostile.
#include <random>

#include "fixtures.hpp"
#include "support/scratch.hpp"

using namespace graft;
using namespace graft::test;
using namespace graft::test::proto;

namespace {

/// From "x" [2] to "y".
Bytes through(const List& nodes, const List& stored = {}) {
  return model(graph({port("x", {"2"})}, {port("y", {"2"})}, nodes, stored));
}

/// What loading and tracing it throws.
std::string refusal_of(const Bytes& bytes) try {
  parsed(bytes)({placeholder(DType::f32, {2})});
  return "accepted";
} catch (const Error& error) {
  return error.what();
}

Bytes with_weight(const Bytes& stored) {
  return through({node("Add", {"x", "w"}, {"y"})}, {stored});
}

}  // namespace

TEST_CASE("everything unsupported is listed at load, in one message") {
  const Bytes inner = graph({}, {port("r", {})}, {node("Det", {"x"}, {"r"})});
  const Bytes bytes =
      through({node("Det", {"x"}, {"a"}), node("Fused\n", {"a"}, {"b"}) + field(7, "com.example"),
               node("Relu", {"b"}, {"c"}, {ints_attribute("leak", {1})}),
               node("Gelu", {"c"}, {"d"}, {text_attribute("approximate", "fast")}),
               node("Cast", {"d"}, {"e"}, {ints_attribute("to", {kFloat8})}),
               node("If", {"e"}, {"y"}, {graph_attribute("then_branch", inner)})},
              {tensor_head("words", kString, {1})});
  CHECK_THROWS_AS(parsed(bytes), UnsupportedError);
  for (const char* line : {"the operator Det (2 times)", "the operator com.example.Fused\\x0a",
                           "the attribute leak of Relu", "Gelu with approximate = fast",
                           "the type FLOAT8E4M3FN", "the type STRING"}) {
    CHECK_THAT(refusal_of(bytes), ContainsSubstring(line));
  }
  CHECK_THAT(refusal_of(model(graph({}, {}, {}), 99)), ContainsSubstring("opset 99"));
}

TEST_CASE("what constants and declared shapes show to be unsupported is refused at load") {
  const auto dropout = [](std::int64_t trains) {
    return model(graph({port("x", {"batch"})}, {port("y", {"batch"})},
                       {node("Relu", {"x"}, {"r"}), node("Dropout", {"r", "", "trains"}, {"y"})},
                       {tensor_head("trains", kBool, {}) + field(5, trains)}));
  };
  CHECK_THROWS_WITH(parsed(dropout(1)), ContainsSubstring(R"(Dropout "y": Dropout in training)"));
  CHECK_NOTHROW(parsed(dropout(0)));

  const auto halved = [](const Bytes& width) {
    const Bytes corners = text_attribute("coordinate_transformation_mode", "align_corners");
    return model(graph({port("x", {width})}, {port("y", {})},
                       {node("Resize", {"x", "", "scales"}, {"y"}, {corners})},
                       {floats("scales", {1}, {0.5})}),
                 13);
  };
  CHECK_THROWS_WITH(parsed(halved("5")), ContainsSubstring("ambiguous before opset 18"));
  CHECK_NOTHROW(parsed(halved("4")));
  const onnx::Model open = parsed(halved("width"));
  CHECK_THROWS_AS(open({zeros({5})}), UnsupportedError);

  const Bytes unpool =
      graph({port("x", {"1", "1", "2"}), port("i", {"1", "1", "2"}, kInt64)}, {port("y", {})},
            {node("MaxUnpool", {"x", "i", "shape"}, {"y"}, {ints_attribute("kernel_shape", {2})})},
            {ints("shape", {3}, {1, 1, 9})});
  CHECK_THROWS_WITH(parsed(model(unpool, 21)), ContainsSubstring("ambiguous before opset 22"));
  CHECK_NOTHROW(parsed(model(unpool, 22)));
}

TEST_CASE("a model that contradicts itself is refused with the cause") {
  const Bytes relu = node("Relu", {"x"}, {"y"});
  const auto refused = [](const Bytes& bytes, const std::string& cause) {
    CHECK_THAT(refusal_of(bytes), ContainsSubstring(cause));
  };
  refused(through({node("Add", {"x", "a"}, {"y"}), node("Relu", {"y"}, {"a"})}), "has a cycle");
  refused(through({relu, relu}), R"(defines the value "y" twice)");
  refused(through({node("Relu", {"z"}, {"y"})}), R"("z", which nothing defines)");
  refused(through({node("Add", {"x"}, {"y"})}), "cannot have 1 inputs");
  refused(through({node("Add", {"x", ""}, {"y"})}), "input 1 must be a tensor");
  refused(through({node("Softmax", {"x"}, {"y"}, {text_attribute("axis", "last")})}),
          "axis must be one integer");
  refused(through({node("Softmax", {"x"}, {"y"}, List(2, ints_attribute("axis", {0})))}),
          "axis twice");
  refused(through({node("IsNaN", {"x"}, {"y"})}), "but computes bool");
  refused(with_weight(floats("w", {3}, {1, 2, 3})), R"(Add "y": add: [2] and [3])");
  refused(with_weight(floats("w", {2}, {1})), "is not that of float32 [2]");
  refused(with_weight(ints("w", {2}, {1, 2, 3})), "is not that of int64 [2]");
  refused(with_weight(floats("w", {-2}, {})), "negative extent");
  refused(with_weight(tensor_head("w", kFloat, {1 << 30, 1 << 20})), "is not that of");
  refused(with_weight(tensor_head("w", kFloat, {1 << 30, 1 << 30, 1 << 30})), "too many elements");
  refused("<!DOCTYPE html>", "not in the ONNX format");
}

TEST_CASE("a small model cannot ask for endless work or memory") {
  const Bytes huge = ints("huge", {2}, {1 << 20, 1 << 15});
  CHECK_THAT(refusal_of(through({node("ConstantOfShape", {"huge"}, {"y"})}, {huge})),
             ContainsSubstring("limit of 2^26"));
  CHECK_THAT(refusal_of(through({node("Expand", {"x", "wide"}, {"y"})},
                                {ints("wide", {3}, {1 << 20, 1 << 20, 2})})),
             ContainsSubstring("limit of 2^36"));

  const Bytes idle =
      graph({port("i", {}), port("c", {}), port("v", {})}, {port("c", {}), port("v", {})}, {});
  CHECK_THAT(
      refusal_of(through({node("Loop", {"", "", "x"}, {"y"}, {graph_attribute("body", idle)})})),
      ContainsSubstring("more than 100000 nodes"));

  Bytes nested;
  for (int depth = 0; depth < 200; ++depth) {
    nested = field(1, node("If", {"x"}, {"y"}, {graph_attribute("then_branch", nested)}));
  }
  CHECK_THAT(refusal_of(model(nested)), ContainsSubstring("more than 32 deep"));

  // Each function calls the one before twice.
  const auto call = [](int level) { return node(std::to_string(level), {}, {}) + field(7, "own"); };
  Bytes doubling = through({call(30)});
  for (int level = 1; level <= 30; ++level) {
    doubling += field(25, field(1, std::to_string(level)) + field(10, "own") +
                              fields(7, List(2, call(level - 1))));
  }
  CHECK_THAT(refusal_of(doubling), ContainsSubstring("more than 1000000"));
  CHECK_THAT(refusal_of(through({call(1)}) +
                        field(25, field(1, "1") + field(10, "own") + field(7, call(1)))),
             ContainsSubstring("calls itself"));
}

TEST_CASE("external data stays inside the model's folder") {
  const ScratchFolder top;
  const std::filesystem::path secret = top.write("secret", raw(Floats{1, 2}));
  const std::filesystem::path folder = top.write("model/data", raw(Floats{1, 2})).parent_path();
  create_symlink(secret, folder / "link");
  create_directory_symlink(top.path(), folder / "up");
  create_symlink(folder / "data", folder / "alias");
  const auto load = [&](const Bytes& bytes) {
    return onnx::Model::load(top.write("model/m.onnx", bytes));
  };
  const auto refused = [&](const Bytes& stored, const std::string& cause) {
    CHECK_THROWS_WITH(load(with_weight(stored)),
                      ContainsSubstring(cause) && ContainsSubstring("m.onnx: "));
  };
  CHECK(load(with_weight(external("w", {2}, "alias"))).weights()[0].to_vector<float>() ==
        Floats{1, 2});
  refused(external("w", {2}, "../secret"), "outside the model's folder");
  refused(external("w", {2}, secret.string()), "outside the model's folder");
  refused(external("w", {2}, "link"), "link that leaves");
  refused(external("w", {2}, "up/secret"), "link that leaves");
  refused(external("w", {2}, "absent"), "keep it beside the model");
  refused(external("w", {2}, "data", "4"), "cut short");
  refused(external("w", {2}, "data", "-1"), "no offset");
  CHECK_THAT(refusal_of(with_weight(external("w", {2}, "data"))),
             ContainsSubstring("needs the model's folder"));

  List copies;
  for (int i = 0; i < 9; ++i) {
    copies.push_back(external(std::to_string(i), {2}, "data"));
  }
  CHECK_THROWS_WITH(load(through({node("Relu", {"x"}, {"y"})}, copies)),
                    ContainsSubstring("times over"));
}

TEST_CASE("a model that is cut short is refused, and a damaged one never crashes") {
  const Bytes whole = perceptron(2);
  REQUIRE(parsed(whole).outputs().size() == 1);
  for (std::size_t length = 0; length < whole.size(); ++length) {
    CHECK_THROWS_AS(parsed(whole.substr(0, length)), io::FileError);
  }
  std::mt19937 random(1);
  int refusals = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    Bytes damaged = whole;
    damaged[random() % damaged.size()] = static_cast<char>(random());
    try {
      parsed(damaged)({placeholder(DType::f32, {1, 2})});
    } catch (const Error&) {
      ++refusals;
    }
  }
  CHECK(refusals > 1000);
}
