#include <graft/capabilities.hpp>
#include <graft/check.hpp>

#include "targets.hpp"

namespace graft::test {
namespace {

/// Adds the three passes of a convolution of x by w.
void add_convolution(check::Trials& trials, const std::string& label,
                     const Convolution::Params& params, const Shape& x, const Shape& w) {
  const Shape y = Convolution::output_shape(params, x, w);
  const auto trial = [&](const Shape& a, const Shape& b, const Shape& result, std::int64_t terms) {
    return check::Trial{"float32/" + label,
                        {{DType::f32, a}, {DType::f32, b}, {DType::f32, result}},
                        check::Accuracy::of_sum(terms),
                        check::kDense | check::kLayouts};
  };
  trials.add<Convolution>(params, trial(x, w, y, element_count(w) / w[0]));
  trials.add<ConvolutionDataGradient>(params, trial(y, w, x, element_count(w) / x[1]));
  trials.add<ConvolutionFilterGradient>(params, trial(x, y, w, element_count(y) / w[0]));
}

/// Problems on the far side of thresholds that are native's own.
void add_native_trials(check::Trials& trials) {
  constexpr std::int64_t kFar = 1 << 29;
  const Window sparse{.stride = {kFar, 1}, .pad_before = {kFar, 1}, .pad_after = {kFar, 2}};
  add_convolution(trials, "padding_too_wide_to_copy", {sparse, 2}, {2, 4, 5, 6}, {6, 2, 2, 3});
  add_convolution(trials, "split_sum", {}, {24, 3, 20, 20}, {16, 3, 5, 5});
  add_convolution(trials, "shared_packing", {}, {2, 96, 5, 5}, {160, 96, 3, 3});
  add_convolution(trials, "shared_by_groups", {.groups = 144}, {1, 144, 9, 9}, {144, 1, 3, 3});
  // The last vector steps back over all lanes but one, on every target.
  add_convolution(trials, "one_spare_channel", {.groups = 17}, {2, 17, 9, 9}, {17, 1, 3, 3});
  for (const auto& [m, n, k] : {std::array<std::int64_t, 3>{8, 24, 40'000}, {3, 1100, 900}}) {
    trials.add<Gemm>({1, 1}, {"float32/deep_" + std::to_string(k),
                              {{DType::f32, {m, k}}, {DType::f32, {k, n}}, {DType::f32, {m, n}}},
                              check::Accuracy::of_sum(k),
                              check::kDense | check::kLayouts});
  }
}

}  // namespace

TEST_CASE("native conforms to the reference", "[.][each_target]") {
  std::optional<Config> config = config_under_test();
  if (!config) return;
  config->threads = 2;  // Some methods take a case only if its few blocks share out evenly.
  const check::Summary summary =
      check::run({.plugin = "native", .config = *config, .more_trials = add_native_trials});
  for (const check::Outcome& outcome : summary.outcomes) {
    // Arithmetic on halves is all that native may decline.
    const bool declined =
        outcome.status == check::Status::declined && !outcome.name.contains("float16");
    if (declined || outcome.status == check::Status::failed) {
      FAIL_CHECK(outcome.name << ": " << outcome.problem << ": " << outcome.detail);
    }
  }
  CAPTURE(summary.objections());
  CHECK(summary.objections().empty());
  CHECK(summary.unchecked.empty());
}

}  // namespace graft::test
