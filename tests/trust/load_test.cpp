#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <future>
#include <latch>

#include "trust/model.hpp"

namespace graft::test {
namespace {

using Backends = std::vector<std::string>;

/// What `work(i)` gives on each of so many threads, which start together.
template <class Work>
auto on_threads(int count, const Work& work) {
  std::latch start(count);
  std::vector<std::future<decltype(work(0))>> running;
  running.reserve(count);
  for (int i = 0; i < count; ++i) {
    running.push_back(std::async(std::launch::async, [&, i] {
      start.arrive_and_wait();
      return work(i);
    }));
  }
  std::vector<decltype(work(0))> results;
  results.reserve(count);
  for (auto& thread : running) {
    results.push_back(thread.get());
  }
  return results;
}

/// Whether `work` gives true in a child process, with no exception, crash or hang.
template <class Work>
bool holds_after_fork(const Work& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit([&]() noexcept { return work(); }() ? 0 : 1);  // NOLINT(bugprone-exception-escape)
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

template <class Exception, class Work>
bool blames_fork(const Work& work) {
  try {
    work();
  } catch (const Exception& error) {
    return std::string_view(error.what()).contains("called fork");
  }
  return false;
}

}  // namespace

TEST_CASE("16 threads that share a runtime and a model get the single-threaded results") {
  const Backends backends =
      GENERATE(Backends{"native"}, Backends{"blas?", "native"}, Backends{"async", "native"});
  CAPTURE(backends);
  const Classifier model;
  // Three batch sizes, so that some threads compile while others run.
  const auto calls_of = [](const auto& compiled, int thread) {
    std::vector<Floats> results;
    for (int call = 0; call < 6; ++call) {
      const Array x = images(1 + 7 * ((thread + call) % 3), thread * 6 + call);
      results.push_back(compiled(x).template to_vector<float>());
    }
    return results;
  };
  const auto shared = compile(runtime_with(backends, 4), model);
  const auto results = on_threads(16, [&](int thread) { return calls_of(shared, thread); });
  const auto alone = compile(runtime_with(backends, 1), model);
  for (int thread = 0; thread < 16; ++thread) {
    CHECK(results[thread] == calls_of(alone, thread));
  }
}

TEST_CASE("runtimes that share arrays start, work and end beside each other") {
  const Classifier model;
  const Array x = images(4, 0);
  const auto run = [&](int kind) {
    const Runtime runtime = kind % 2 == 0 ? runtime_with({"native"}, 1 + kind)
                                          : runtime_with({"async", "native"}, 1 + kind);
    return evaluate(runtime, model(x)).to_vector<float>();
  };
  const std::array expected{run(0), run(1)};
  const auto results = on_threads(4, [&](int kind) { return std::array{run(kind), run(kind)}; });
  for (int kind = 0; kind < 4; ++kind) {
    CHECK(results[kind] == std::array{expected[kind % 2], expected[kind % 2]});
  }
}

TEST_CASE("a function that is being compiled may call others, from several threads") {
  const Runtime runtime = runtime_with({"native"}, 2);
  const auto inner = compile(runtime, Classifier());
  const auto constant = [&] { return inner(images(8, 0)); };
  const auto outer = compile(runtime, [&](const Array& x) {
    return inner(x) - std::async(std::launch::async, constant).get();
  });
  const auto difference = [&](int /*thread*/) { return outer(images(8, 0)).to_vector<float>(); };
  for (const Floats& values : on_threads(4, difference)) {
    CHECK(std::ranges::all_of(values, [](float value) { return std::abs(value) < 1e-6; }));
  }
}

TEST_CASE("idle workers use no CPU") {
  const Runtime runtime = runtime_with({GENERATE("native", "blas?"), "native"}, 4);
  const Array square = wave({512, 512}, 0);
  evaluate(runtime, matmul(square, square));
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  CHECK(std::clock() - before < CLOCKS_PER_SEC / 200);
}

TEST_CASE("under a one-CPU affinity a runtime has one thread") {
  const auto threads = std::async(std::launch::async, [] {
                         cpu_set_t one{};
                         CPU_SET(sched_getcpu(), &one);
                         sched_setaffinity(0, sizeof(one), &one);
                         return Runtime(Config{}).report().config.threads;
                       }).get();
  CHECK(threads == 1);
}

TEST_CASE("after fork, host backends work in the child") {
  const Backends backends{GENERATE("native", "reference", "blas?"), "native"};
  CAPTURE(backends);
  auto runtime = std::optional(runtime_with(backends, 2));
  auto model = std::optional(compile(*runtime, Classifier()));
  const Array square = wave({200, 200}, 0);
  const auto product = [&](const Runtime& on) {
    return evaluate(on, matmul(square, square)).to_vector<float>();
  };
  const auto results = [&] {
    return std::pair((*model)(images(4, 0)).to_vector<float>(), product(*runtime));
  };
  const auto expected = results();
  CHECK(holds_after_fork([&] {
    const bool inherited_work = results() == expected && (*model)(images(3, 0)).size() == 30;
    model.reset();
    runtime.reset();
    return inherited_work && product(runtime_with(backends, 2)) == expected.second;
  }));
  CHECK(results() == expected);
}

TEST_CASE("after fork, a device gives an error in the child and goes on working in the parent") {
  const std::string name = GENERATE("async", "opencl", "cuda");
  CAPTURE(name);
  auto runtime = std::optional(runtime_with({name + "?", "native"}, 2));
  if (runtime->report().config.backends[0] != name) {
    WARN("skipped: " << name << " cannot load");
    return;
  }
  Tensor on_host = Tensor::zeros(DType::f32, {2});
  Tensor on_device = Tensor::like(on_host);
  auto sigmoid = std::optional(runtime->require<Sigmoid>());
  (*sigmoid)(on_host, on_device);

  CHECK(holds_after_fork([&] {
    const bool refused = runtime->backend(name).is_lost() &&
                         blames_fork<DeviceLostError>([&] { on_device.read<float>(); }) &&
                         blames_fork<DeviceLostError>([&] { (*sigmoid)(on_host, on_device); }) &&
                         blames_fork<DeviceLostError>([&] { runtime->backend(name).wait(); }) &&
                         blames_fork<ConfigError>([&] { runtime_with({name}, 1); });
    runtime_with({name + "?", "native"}, 1).require<Sigmoid>()(on_host, on_host);
    const bool host_works = on_host.to_vector<float>() == Floats{0.5, 0.5};
    on_host = on_device = {};
    sigmoid.reset();
    runtime.reset();
    return refused && host_works;
  }));
  CHECK(on_device.to_vector<float>() == Floats{0.5, 0.5});
}

}  // namespace graft::test
