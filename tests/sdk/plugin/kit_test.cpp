#include <graft/core.hpp>

#include "support/catch.hpp"

namespace {

using namespace graft;

Config throwing(const std::string& step, const std::string& kind = {}) {
  return {.backends = {"kit"},
          .threads = 2,
          .plugin_path = {GRAFT_TEST_PLUGIN_DIR},
          .plugins = {{"kit", {{"at", step}, {"throws", kind}}}}};
}

std::vector<float> negate_with(const Config& config) {
  const Tensor x = Tensor::from<float>({4}, {1, 2, 3, 4});
  Runtime(config).require<Tanh>()(x, x);
  return x.to_vector<float>();
}

}  // namespace

TEST_CASE("an exception at any step becomes an error with its text") {
  CHECK(negate_with(throwing("never")) == std::vector<float>{-1, -2, -3, -4});
  const std::string step = GENERATE("create", "query", "prepare", "run", "task");
  CHECK_THROWS_WITH(negate_with(throwing(step)), ContainsSubstring("trouble in " + step));
}

TEST_CASE("the kind of exception decides the kind of error") {
  CHECK_THROWS_AS(negate_with(throwing("run")), BackendError);
  CHECK_THROWS_AS(negate_with(throwing("run", "bad_alloc")), OutOfMemoryError);
  CHECK_THROWS_AS(negate_with(throwing("run", "lost")), DeviceLostError);
  CHECK_THROWS_WITH(negate_with(throwing("run", "int")), ContainsSubstring("no std::exception"));
  CHECK_THROWS_WITH(negate_with(throwing("create", "tantrum")),
                    ContainsSubstring(R"(throws is "tantrum", but must be a known kind)"));

  Config config = throwing("create", "unavailable");
  config.backends = {"kit?", "reference"};
  const PluginInfo info = Runtime(config).report().plugins.at(0);
  CHECK(info.status == PluginStatus::unavailable);
  CHECK(info.reason == "no dongle");
}

TEST_CASE("a text too long for the message is cut") {
  CHECK_THROWS_WITH(
      negate_with(throwing("run", "long")),
      ContainsSubstring(std::string(1023, 'x')) && !ContainsSubstring(std::string(1024, 'x')));
}

TEST_CASE("In and Out decline other dtypes and strides by themselves") {
  const Backend backend = Runtime(throwing("never")).backend("kit");
  const auto reason = [&](const Layout& x, const Layout& y) {
    const Verdict verdict = backend.query(AnyProblem::of<Tanh>({}, {x, y}));
    return verdict.accepted ? "accepted" : verdict.reason;
  };
  const Layout dense = Layout::dense(DType::f32, {2, 3});
  const Layout doubles = Layout::dense(DType::f64, {2, 3});
  CHECK(reason(dense, dense) == "accepted");
  CHECK(reason(doubles, doubles) == "x must be contiguous float32");
  CHECK(reason({DType::f32, {2, 3}, {0, 1}}, dense) == "x must be contiguous float32");
  CHECK(reason(dense, {DType::f32, {2, 3}, {1, 2}}) == "y must be contiguous float32");
}

TEST_CASE("the first implementation that accepts gets the problem, and knows its shape") {
  const auto relu = Runtime(throwing("never")).require<Relu>();
  const Tensor floats = Tensor::zeros(DType::f32, {1, 2});
  const Tensor doubles = Tensor::zeros(DType::f64, {3, 1});
  relu(floats, floats);
  relu(doubles, doubles);
  CHECK(floats.to_vector<float>() == std::vector<float>{102, 102});
  CHECK(doubles.to_vector<double>() == std::vector<double>{301, 301, 301});
}
