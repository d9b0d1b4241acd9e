// Models as graph functions, and sessions.
#include <thread>

#include "fixtures.hpp"
#include "support/scratch.hpp"

using namespace graft;
using namespace graft::test;
using namespace graft::test::proto;

namespace {

/// y = x * w, where w is stored as given.
Bytes scaling(const Bytes& stored, Type type = kFloat) {
  return model(graph({port("x", {"2"}, type)}, {port("y", {"2"}, type)},
                     {node("Mul", {"x", "w"}, {"y"})}, {stored}));
}

const Array& one_and_two() {
  static const Array values = floats_of({2}, {1, 2});
  return values;
}

}  // namespace

TEST_CASE("a model inlines into a compiled function, for any batch") {
  const onnx::Model imported = parsed(perceptron(8));
  REQUIRE(imported.weight_names() == std::vector<std::string>{"w1", "b1", "w2"});
  CHECK(to_string(imported.inputs()[0]) == R"("x" float32 [batch,8])");
  const Runtime runtime;
  const auto doubled = compile(runtime, [&](const Array& x) { return 2 * imported({x})[0]; });
  const std::vector<Array>& w = imported.weights();
  for (const std::int64_t batch : {1, 5, 0}) {
    const Array x = floats_of({batch, 8}, spread(batch * 8));
    const Array direct = evaluate(runtime, 2 * matmul(sigmoid(matmul(x, w[0]) + w[1]), w[2]));
    CHECK_THAT(doubled(x).to_vector<float>(), close_to(direct.to_vector<float>()));
  }
}

TEST_CASE("a model's weights have gradients, and new ones take effect") {
  const onnx::Model imported = parsed(scaling(floats("w", {2}, {3, 4})));
  const auto loss = [&](const std::vector<Array>& weights, const Array& x) {
    return sum(square(imported.with_weights(weights)({x})[0]));
  };
  const Runtime runtime;
  // 2 w x^2
  CHECK(compile(runtime, grad(loss))(imported.weights(), one_and_two())[0].to_vector<float>() ==
        Floats{6, 32});
  const onnx::Session changed(runtime, imported.with_weights({floats_of({2}, {5, 6})}));
  CHECK(changed.run({{"x", one_and_two()}}).at("y").to_vector<float>() == Floats{5, 12});
  CHECK_THROWS_WITH(imported.with_weights({zeros({3})}),
                    ContainsSubstring(R"("w")") && ContainsSubstring("[2], not"));
}

TEST_CASE("weights may be halves, typed fields or external data") {
  const auto result = [](const Bytes& bytes) { return output_of(bytes, {{"x", one_and_two()}}); };
  const Array half =
      result(scaling(tensor_head("w", kFloat16, {2}) + fields(5, Ints{0x4200, 0xC400}), kFloat16));
  const Array brain = result(scaling(
      tensor_head("w", kBFloat16, {2}) + field(9, raw(std::vector<std::uint16_t>{0x4040, 0xC080})),
      kBFloat16));
  CHECK(half.dtype() == DType::f16);
  CHECK(brain.dtype() == DType::bf16);
  CHECK(io::convert(half.tensor(), DType::f32).to_vector<float>() == Floats{3, -8});
  CHECK(io::convert(brain.tensor(), DType::f32).to_vector<float>() == Floats{3, -8});
  CHECK(result(scaling(tensor_head("w", kFloat, {2}) + field(4, raw(Floats{3, -4}))))
            .to_vector<float>() == Floats{3, -8});

  const ScratchFolder folder;
  const auto data = folder.write("data/weights", std::string("odd").append(raw(Floats{3, -4})));
  const onnx::Model loaded =
      onnx::Model::load(folder.write("m.onnx", scaling(external("w", {2}, "./data/weights", "3"))));
  std::filesystem::resize_file(data, 0);  // The model no longer needs it.
  CHECK(evaluate(Runtime(), loaded({one_and_two()})[0]).to_vector<float>() == Floats{3, -8});
}

TEST_CASE("an opened model reads its large weights when they are needed, or says why it cannot") {
  constexpr std::int64_t kWidth = 128;
  const auto layer = [](const Bytes& stored) {
    return model(graph({port("x", {"batch", "128"})}, {port("y", {"batch", "128"})},
                       {node("MatMul", {"x", "w"}, {"y"})}, {stored}));
  };
  const Ints shape{kWidth, kWidth};
  const Floats twos(kWidth * kWidth, 2);
  const std::vector<std::uint16_t> half_twos(twos.size(), 0x4000);
  const ScratchFolder folder;
  const auto data = folder.write("data", std::string("odd").append(raw(twos)));
  const auto file = folder.write(
      "m.onnx", layer(GENERATE_REF(floats("w", shape, twos), external("w", shape, "data", "3"),
                                   tensor_head("w", kFloat16, shape) + field(9, raw(half_twos)))));
  const onnx::Model just_written = onnx::Model::open(file);
  for (const auto& path : {file, data}) {
    last_write_time(path, last_write_time(path) - std::chrono::hours(1));
  }
  const onnx::Model used = onnx::Model::open(file);
  const onnx::Model unused = onnx::Model::open(file);

  const Runtime runtime({.backends = {"native"}});
  const onnx::NamedArrays inputs{{"x", floats_of({64, kWidth}, Floats(64 * kWidth, 1))}};
  const Floats expected(64 * kWidth, 2 * kWidth);
  const onnx::Session session(runtime, used);
  CHECK(session.run(inputs).at("y").to_vector<float>() == expected);
  CHECK(!used.weights()[0].tensor().is_current(runtime.backend("native")));

  const bool is_replaced = GENERATE(false, true);
  for (const auto& path : {file, data}) {
    const auto other = folder.write(is_replaced ? folder.path() / "twin" : path,
                                    std::string(file_size(path), '\0'));
    last_write_time(other, last_write_time(path));
    rename(other, path);
  }
  CHECK(session.run(inputs).at("y").to_vector<float>() == expected);
  CHECK(just_written.weights()[0].to_vector<float>() == twos);
  CHECK_THROWS_WITH(onnx::Session(runtime, unused).run(inputs), ContainsSubstring("has changed"));
}

TEST_CASE("shape arithmetic leaves no step in the program") {
  const Bytes bytes = model(graph(
      {port("x", {"batch", "length", "4"})}, {port("y", {"batch", "all"})},
      {node("Shape", {"x"}, {"shape"}), node("Gather", {"shape", "zero"}, {"batch"}),
       node("Slice", {"shape", "one", "three"}, {"rest"}), node("ReduceProd", {"rest"}, {"count"}),
       node("Concat", {"batch", "count"}, {"flat"}, {ints_attribute("axis", {0})}),
       node("Tanh", {"x"}, {"t"}), node("Reshape", {"t", "flat"}, {"y"})},
      {ints("zero", {1}, {0}), ints("one", {1}, {1}), ints("three", {1}, {3})}));
  CHECK(steps_of(bytes, {{"x", zeros({2, 3, 4})}}) == std::vector<std::string>{"tanh"});
  CHECK(parsed(bytes)({placeholder(DType::f32, {5, 7, 4})})[0].shape() == Shape{5, 28});
}

TEST_CASE("an input that decides a shape is never stale, from any thread") {
  const Bytes bytes = model(graph({port("n", {"1"}, kInt64)}, {port("y", {"n"})},
                                  {node("ConstantOfShape", {"n"}, {"y"})}));
  const onnx::Session session(Runtime(), parsed(bytes));
  std::vector<std::int64_t> sizes(8);
  {
    std::vector<std::jthread> threads;
    threads.reserve(sizes.size());
    for (std::int64_t i = 0; i < 8; ++i) {
      threads.emplace_back(
          [&, i] { sizes[i] = session.run({{"n", Array::from({1}, {i % 4})}}).at("y").size(); });
    }
  }
  CHECK(sizes == Ints{0, 1, 2, 3, 0, 1, 2, 3});
  CHECK_THROWS_WITH(parsed(bytes)({placeholder(DType::i64, {1})}),
                    ContainsSubstring("onnx::Session"));
}

TEST_CASE("a stored tensor that is also an input is a default") {
  const Bytes bytes = model(graph({port("w", {"2"}), port("x", {"2"})}, {port("y", {"2"})},
                                  {node("Mul", {"x", "w"}, {"y"})}, {floats("w", {2}, {3, 4})}));
  CHECK(parsed(bytes).inputs().size() == 1);
  CHECK(output_of(bytes, {{"x", one_and_two()}}).to_vector<float>() == Floats{3, 8});
  CHECK(output_of(bytes, {{"x", one_and_two()}, {"w", one_and_two()}}).to_vector<float>() ==
        Floats{1, 4});
}

TEST_CASE("a wrong input says what the model expects") {
  const Bytes bytes =
      model(graph({port("a", {"n", "2"}, kInt64), port("b", {"n", "2"}, kInt64)},
                  {port("y", {"n", "2"}, kInt64)}, {node("Add", {"a", "b"}, {"y"})}));
  const Array good = ones({3, 2}, DType::i32);
  const auto refused = [&](const onnx::NamedArrays& inputs, const std::string& cause) {
    CHECK_THROWS_WITH(output_of(bytes, inputs),
                      ContainsSubstring(cause) && ContainsSubstring(R"("b" int64 [n,2])"));
  };
  CHECK(output_of(bytes, {{"a", good}, {"b", good}}).to_vector<std::int64_t>() == Ints(6, 2));
  refused({{"a", good}}, R"("b" is missing)");
  refused({{"a", good}, {"B", good}}, R"(no input "B")");
  refused({{"a", good}, {"b", ones({3, 1}, DType::i64)}}, "cannot be int64 [3,1]");
  refused({{"a", good}, {"b", ones({1, 2}, DType::i64)}}, R"(the axis "n" is 3)");
  refused({{"a", good}, {"b", full({3, 2}, 0.5)}}, "0.5");
}

TEST_CASE("a wrong name among the outputs is answered with the right ones") {
  onnx::NamedArrays outputs{{"boxes", ones({1})}, {"scores", ones({1})}};
  CHECK_THROWS_WITH(outputs.at("score"),
                    R"(no array is named "score"; there are ["boxes", "scores"])");
}

TEST_CASE("nodes may come in any order, and call the model's own functions") {
  const Bytes slope = field(1, "alpha") + field(21, "slope");
  const Bytes function = field(1, "Leak") + field(4, "in") + field(5, "out") +
                         field(7, node("LeakyRelu", {"in"}, {"out"}, {slope})) + field(10, "own");
  const Bytes half = field(1, "slope") + field(7, raw(Floats{0.5}));
  const Bytes bytes = model(graph({port("x", {"2"})}, {port("y", {"2"})},
                                  {node("Leak", {"b"}, {"y"}) + field(7, "own"),
                                   node("Leak", {"a"}, {"b"}, {half}) + field(7, "own"),
                                   node("Neg", {"x"}, {"a"})})) +
                      field(25, function);
  CHECK_THAT(output_of(bytes, {{"x", floats_of({2}, {200, -3})}}).to_vector<float>(),
             close_to({-1, 3}));
}
