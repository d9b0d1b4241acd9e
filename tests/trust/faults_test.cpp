// One piece of work is run again and again, and each time a later call into the plugin fails.
#include <graft/graph.hpp>
#include <thread>

#include "core/async_runtime.hpp"
#include "support/catch.hpp"

namespace {

using namespace graft;
using Floats = std::vector<float>;

constexpr std::array kCalls{"allocate", "upload", "download", "prepare", "pack", "run", "wait"};

/// Gives 1 and 3 in each of three ways: by managed calls, by a program on the device, and by one
/// that passes through the host.
class Work {
 public:
  explicit Work(Runtime runtime) : runtime_(std::move(runtime)) {}

  /// Whatever is read must be right, even straight after a failure.
  std::vector<std::string> attempt() const {
    std::vector<std::string> errors;
    const auto guarded = [&](const auto& step) {
      try {
        step();
      } catch (const BackendError& error) {
        errors.emplace_back(error.what());
      }
    };
    const auto expect = [&](const Tensor& result) {
      if (result.to_vector<float>() != Floats{1, 3}) errors.emplace_back("a wrong result");
    };

    const Tensor x = Tensor::zeros(DType::f32, {1, 2});
    const Tensor half = Tensor::like(x);
    const Tensor y = Tensor::from<float>({1, 2}, {1, 3});
    guarded([&] {
      runtime_.require<Sigmoid>()(x, half);
      runtime_.require<Gemm>()(half, w_.tensor(), y);
    });
    guarded([&] { expect(y); });
    guarded([&] { expect(y); });
    // Often enough for a program to be recorded.
    for (int call = 0; call < 4; ++call) {
      guarded([&] { expect(on_device_(Array(x)).tensor()); });
    }
    guarded([&] { expect(mixed_(Array(x)).tensor()); });
    return errors;
  }

 private:
  using Function = Compiled<std::function<Array(const Array&)>>;

  Runtime runtime_;
  Array w_ = Array::from<float>({2, 2}, {1, 2, 1, 4});
  Function on_device_{runtime_, [w = w_](const Array& x) { return matmul(sigmoid(x), w); }};
  Function mixed_{runtime_, [w = w_](const Array& x) { return matmul(relu(sigmoid(x)), w); }};
};

std::vector<std::string> attempt_from(int thread_count, const Work& work) {
  std::vector<std::vector<std::string>> errors(thread_count);
  std::vector<std::jthread> threads;
  threads.reserve(errors.size());
  for (std::vector<std::string>& own : errors) {
    threads.emplace_back([&] { own = work.attempt(); });
  }
  threads.clear();
  std::vector<std::string> all;
  for (const std::vector<std::string>& own : errors) {
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

}  // namespace

TEST_CASE("whichever call into a plugin fails, the error names it and nothing is wrong or leaked") {
  const std::string setting = GENERATE("fail_call", "lose_call");
  const int threads = GENERATE(1, 3);
  std::map<std::string, int> failures;
  for (int call = 1;; ++call) {
    CAPTURE(setting, threads, call);
    const test::Events events;
    Config config = events.config({"async", "reference"});
    config.threads = 1;
    config.plugins["async"][setting] = std::to_string(call);
    {
      const Runtime runtime(config);
      const Work work(runtime);
      for (const std::string& error : attempt_from(threads, work)) {
        CHECK_THAT(error, Catch::Matchers::Matches("async: .+ failed: planted in [a-z]+.*"));
      }
      const bool is_lost = runtime.backend("async").is_lost();
      const std::vector<std::string> later = work.attempt();
      if (is_lost) CHECK_THAT(later.at(0), ContainsSubstring("the device is lost"));
      // One call fails, so it spoils at most one attempt.
      if (setting == "fail_call" && !later.empty()) CHECK(work.attempt().empty());
    }
    CHECK(events["closed"] == 1);

    int calls = 0;
    for (const std::string name : kCalls) {
      failures[name] += events["planted in " + name];
      calls += events[name];
    }
    if (call > 2 * calls) break;
  }
  if (threads > 1) return;  // Then chance decides which call has which number.
  for (const auto& [name, count] : failures) {
    CAPTURE(name);
    CHECK(count > 0);
  }
}
