// Random reads, writes, views and drops over three memory spaces, beside a model of which copies
// are current. The values must agree, and so must the number of transfers.
#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "core/async_runtime.hpp"
#include "support/catch.hpp"

using namespace graft;

namespace {

constexpr std::int64_t kLength = 8;
constexpr std::size_t kHost = 0;

struct Modelled {
  Tensor tensor = Tensor::zeros(DType::f32, {kLength});
  std::vector<float> values = std::vector<float>(kLength);
  std::set<std::size_t> current{kHost};
};

class Model {
 public:
  Model(std::vector<Backend> spaces, unsigned seed) : spaces_(std::move(spaces)), random_(seed) {}

  int uploads = 0;
  int downloads = 0;

  void step() {
    Modelled& chosen = pick();
    const std::size_t space = random_() % spaces_.size();
    switch (random_() % 8) {
      case 0:
        read(chosen);
        break;
      case 1:
        write_on_host(chosen);
        break;
      case 2:
        drop(chosen, space);
        break;
      case 3:
        chosen.tensor.sync(spaces_[space]);
        need(chosen, space);
        break;
      default:
        compute(pick(), chosen, space);
    }
    for (std::size_t other = 0; other < spaces_.size(); ++other) {
      REQUIRE(chosen.tensor.is_current(spaces_[other]) == chosen.current.contains(other));
    }
  }

 private:
  Modelled& pick() { return tensors_[random_() % tensors_.size()]; }

  void need(Modelled& modelled, std::size_t space) {
    if (modelled.current.contains(space)) return;
    if (modelled.current.insert(kHost).second) ++downloads;
    if (modelled.current.insert(space).second) ++uploads;
  }

  void read(Modelled& modelled) {
    need(modelled, kHost);
    REQUIRE_THAT(modelled.tensor.to_vector<float>(), Catch::Matchers::Approx(modelled.values));
  }

  void write_on_host(Modelled& modelled) {
    const std::size_t at = random_() % kLength;
    modelled.tensor.update<float>()[at] = modelled.values[at] =
        static_cast<float>(random_() % 9) - 4;
    need(modelled, kHost);
    modelled.current = {kHost};
  }

  void drop(Modelled& modelled, std::size_t space) {
    modelled.tensor.drop(spaces_[space]);
    if (space == kHost) return;
    if (modelled.current == std::set{space}) need(modelled, kHost);
    modelled.current.erase(space);
  }

  /// A sigmoid of all of x or of one half, into as much of y, which may be x.
  void compute(Modelled& x, Modelled& y, std::size_t space) {
    const std::int64_t count = random_() % 2 == 0 ? kLength : kLength / 2;
    const auto start = [&] {
      return static_cast<std::int64_t>(random_() % (kLength / count)) * count;
    };
    const std::int64_t from = start();
    const std::int64_t to = start();
    spaces_[space].require<Sigmoid>()(x.tensor.slice(0, {from, from + count}),
                                      y.tensor.slice(0, {to, to + count}));
    for (std::int64_t i = 0; i < count; ++i) {
      y.values[to + i] = 1 / (1 + std::exp(-x.values[from + i]));
    }
    need(x, space);
    if (count < kLength) need(y, space);
    y.current = {space};
  }

  std::vector<Backend> spaces_;
  std::mt19937 random_;
  std::array<Modelled, 3> tensors_;
};

}  // namespace

TEST_CASE("tensors move between three memory spaces exactly when they must") {
  const std::string third = GENERATE("async", "opencl");
  const test::Events events;
  const Runtime runtime(
      events.config({"native", "async", third == "opencl" ? "opencl?" : "reference"}));
  if (runtime.backends().size() < 3) {
    WARN("skipped: " << runtime.report().plugins[2].reason);
    return;
  }
  const Backend second = runtime.backend("async");
  Model model({runtime.backend("native"), second,
               third == "async" ? runtime.load_plugin(second.info().path) : runtime.backend(third)},
              1);
  // The test device counts for itself; the core's log speaks for a real one.
  const auto on_opencl = [&](const std::string& what) {
    return events.count("opencl: " + what + " 32 bytes");
  };
  for (int step = 0; step < 2000; ++step) {
    INFO(third << ", step " << step);
    model.step();
    REQUIRE(events["upload"] + on_opencl("uploads") == model.uploads);
    REQUIRE(events["download"] + on_opencl("downloads") == model.downloads);
  }
  CHECK(model.downloads > 100);
}
