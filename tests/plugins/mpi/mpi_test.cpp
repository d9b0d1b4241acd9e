// Runs alone, and under mpirun through launched.sh.
#include <csignal>
#include <graft/graph.hpp>

#include "support/catch.hpp"

namespace {

using namespace graft;

Runtime runtime_with(std::vector<std::string> backends) {
  Config config;
  config.backends = std::move(backends);
  config.threads = 1;
  return Runtime(config);
}

auto bus_error_handler() noexcept {
  struct sigaction action{};
  sigaction(SIGBUS, nullptr, &action);
  return action.sa_handler;
}
const auto kFirstHandler = bus_error_handler();

struct Member {
  Runtime runtime = runtime_with({"native", "mpi"});
  Group group = group_of(runtime);
  /// The sum of 1 + rank over the group.
  std::int64_t triangle = group.size * (group.size + 1) / 2;

  template <class T>
  std::vector<T> values(const Array& array) const {
    return evaluate(runtime, array).to_vector<T>();
  }
};

}  // namespace

TEST_CASE_METHOD(Member, "loading the plugin leaves signal handlers alone") {
  CHECK(bus_error_handler() == kFirstHandler);
}

TEST_CASE_METHOD(Member, "every process gets the sum, in each dtype") {
  for (const DType dtype :
       {DType::f32, DType::f64, DType::f16, DType::i8, DType::i16, DType::i64}) {
    const Array sum = all_reduce(cast(arange(2) * -2 + 1, dtype) * (group.rank + 1));
    CHECK(values<std::int64_t>(cast(sum, DType::i64)) == std::vector{triangle, -triangle});
  }
  // Long enough for MPI's vector loops, which must wrap as well.
  const auto wrapped = static_cast<std::uint8_t>(200 * group.size);
  CHECK(values<std::uint8_t>(all_reduce(full({999}, 200, DType::u8))) == std::vector(999, wrapped));
}

TEST_CASE_METHOD(Member, "every process gets the root's values") {
  const std::int64_t root = group.size - 1;
  const Array x = transpose(reshape(arange(4), {2, 2})) + group.rank;
  CHECK(values<std::int64_t>(broadcast(x, root)) ==
        std::vector{root, root + 2, root + 1, root + 3});
  CHECK_THROWS_WITH(values<std::int64_t>(broadcast(x, group.size)),
                    ContainsSubstring("no process has the rank"));
}

TEST_CASE_METHOD(Member, "collectives run as written, whatever each process can simplify") {
  const auto step = compile(runtime, [&](const Array& x) {
    const Array own = group.rank == 0 ? zeros({}) : x;
    const Array first = all_reduce(own);
    const Array second = all_reduce(group.rank == 0 ? own : own * 10);
    return group.rank == 0 ? second + first * 100 : first * 100 + second;
  });
  for (const float x : {1.0F, 2.0F}) {
    CHECK(step(full({}, x)).item<float>() == 110 * x * static_cast<float>(group.size - 1));
  }
}

TEST_CASE_METHOD(Member, "the gradient through a sum is that of all the objectives together") {
  const auto objective = [&](const Array& x) { return all_reduce(x * x) * (group.rank + 1); };
  CHECK(values<float>(grad(objective)(full({}, 3)))[0] == static_cast<float>(6 * triangle));
}

TEST_CASE_METHOD(Member, "processes that disagree all get an error, and can go on", "[.launched]") {
  CHECK(group.size == 3);
  CHECK_THROWS_WITH(values<float>(all_reduce(ones({1 + group.rank}))),
                    ContainsSubstring("the processes disagree"));
  CHECK(values<float>(all_reduce(ones({})))[0] == 3);
}

TEST_CASE("several processes without the plugin are an error", "[.launched]") {
  CHECK_THROWS_WITH(group_of(runtime_with({"native"})), ContainsSubstring("--backends native,mpi"));
}

TEST_CASE_METHOD(Member, "a process that ends early gives the others an error", "[.early_end]") {
  for (int call = 0; call < 2 && group.rank != 1; ++call) {
    CHECK_THROWS_WITH(values<float>(all_reduce(ones({}))), ContainsSubstring("has ended"));
  }
}

TEST_CASE_METHOD(Member, "a process that fails stops the others", "[.failure]") {
  if (group.rank == 1) std::exit(7);  // NOLINT(concurrency-mt-unsafe): it has one thread.
  values<float>(all_reduce(ones({})));
  FAIL("the sum was formed without rank 1");
}
