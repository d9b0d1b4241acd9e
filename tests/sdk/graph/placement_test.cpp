#include <nlohmann/json.hpp>

#include "core/async_runtime.hpp"
#include "sdk/graph/fixtures.hpp"

using namespace graft;
using namespace graft::test;
using Names = std::vector<std::string>;
using Floats = std::vector<float>;

namespace {

struct Mixed {
  Events events;
  Runtime runtime{events.config({"async", "reference"})};
  Array x = Array::from<float>({1, 2}, {1, -1});
  Array w = Array::from<float>({2, 2}, {1, 1, 2, 2});
};

Array layer(const Array& x, const Array& w) { return relu(sigmoid(matmul(x, transpose(w)))); }

}  // namespace

TEST_CASE_METHOD(Mixed, "each operation goes to the first backend that can run it") {
  const auto compiled = compile(runtime, layer);
  // The device takes only contiguous matrices, so the transposed one is copied first.
  CHECK(steps_of(compiled.program(x, w)) ==
        Names{"map@reference", "gemm@async", "sigmoid@async", "relu@reference"});
  CHECK(compiled(x, w).to_vector<float>() == Floats{0.5, 0.5});
  CHECK(events["upload"] == 2);
  CHECK(events["download"] == 1);

  const Program wide = compiled.program(cast(x, DType::f64), cast(w, DType::f64));
  CHECK(steps_of(wide) == Names{"fused_gemm@reference"});
  CHECK_THAT(to_string(wide), ContainsSubstring("async declined gemm: has only plain 2-D float32"));
  CHECK_THROWS_WITH(compile(runtime_on({"async"}), layer)(x, w),
                    ContainsSubstring("async: relu: does not have it"));
}

TEST_CASE_METHOD(Mixed, "a captured matrix is rearranged, moved and packed once") {
  const auto compiled =
      compile(runtime, [&](const Array& input) { return matmul(input, transpose(w)); });
  for (int call = 0; call < 3; ++call) {
    CHECK(compiled(x).to_vector<float>() == Floats{0, 0});
  }
  CHECK(steps_of(compiled.program(x)) == Names{"gemm@async"});
  CHECK(events["upload"] == 2);
  CHECK(events["pack"] == 1);
}

TEST_CASE_METHOD(Mixed, "a backend without batches gets one matrix at a time") {
  const auto compiled =
      compile(runtime, [](const Array& a, const Array& b) { return matmul(a, b); });
  const Array batch = stack({w, -w, w * 2});
  CHECK(steps_of(compiled.program(x, batch)) == Names(3, "gemm@async"));
  CHECK(compiled(x, batch).to_vector<float>() == Floats{-1, -1, 1, 1, -2, -2});
}

TEST_CASE_METHOD(Mixed, "on() overrides the routes for the work behind it") {
  const auto steps = [&](auto function) { return steps_of(compile(runtime, function).program(w)); };
  using A = const Array&;
  CHECK(steps([](A a) { return sigmoid(on("reference", sigmoid(matmul(a, a)))); }) ==
        Names{"fused_gemm@reference", "sigmoid@async"});
  CHECK(steps([](A a) {
          return std::pair(on("reference", sigmoid(a)), on("async", sigmoid(a)));
        }) == Names{"sigmoid@async", "sigmoid@reference"});
  CHECK(steps([](A a) {
          const Matrix<2, 2, float, "reference"> here(a);
          const auto there = on<"async">(here * here);
          return there * there;
        }) == Names{"gemm@reference", "gemm@async"});
  CHECK_THROWS_AS(evaluate(runtime, on("async", relu(w))), UnsupportedError);
  CHECK_THROWS_AS(evaluate(runtime, on("nowhere", relu(w))), ConfigError);
}

TEST_CASE("the config can ask for a capability's simpler form") {
  const Runtime lowering({.backends = {"reference"}, .lower = {"softmax", "log_softmax"}});
  const auto function =
      grad([](const Array& x) { return sum(softmax(x, 0) * log_softmax(x * 1000)); });
  std::mt19937 random(1);
  const Array x = random_array({3, 4}, random);
  for (const std::string& step : steps_of(compile(lowering, function).program(x))) {
    CHECK((step == "map@reference" || step == "reduce@reference"));
  }
  CHECK(distance(values_of(lowering, function(x)),
                 values_of(runtime_on({"reference"}), function(x))) < 1e-12);

  const Runtime impossible({.backends = {"reference"}, .lower = {"gemm"}});
  CHECK_THROWS_WITH(evaluate(impossible, matmul(x, transpose(x))),
                    ContainsSubstring("gemm has no simpler form"));
}

TEST_CASE_METHOD(Mixed, "a program explains its transfers, draws itself and records a trace") {
  const Program program = compile(runtime, layer).program(x, w);
  CHECK(program.steps()[1].transfers ==
        Names{"float32 [1,2] from the host to async", "float32 [2,2] from the host to async"});
  CHECK(program.steps()[2].transfers.empty());
  CHECK_THAT(to_string(program), ContainsSubstring("moves float32 [1,2] from async to the host"));
  CHECK_THAT(to_dot(program),
             ContainsSubstring("argument1 -> step0;") && ContainsSubstring("step2 -> step3;"));

  const auto events_of_trace =
      nlohmann::json::parse(to_trace(program, std::array{&x.tensor(), &w.tensor()}))["traceEvents"];
  REQUIRE(events_of_trace.size() == 4);
  CHECK(events_of_trace[1]["name"] == "gemm");
  CHECK(events_of_trace[1]["cat"] == "async");
  CHECK(events_of_trace[1]["ts"] == events_of_trace[0]["dur"]);
}
