// Uses each part of the kit. Its settings say what to throw, and at which step.
#include <algorithm>
#include <graft/plugin.hpp>

namespace {

namespace plugin = graft::plugin;

struct Kit : plugin::Backend {
  static constexpr std::array setting_keys{"at", "throws"};

  explicit Kit(const plugin::Host& services);

  void reach(std::string_view step) const {
    const auto at = host.setting("at");
    if (!at || at->value != step) return;
    const auto kind = host.setting("throws").value_or(plugin::Setting{});
    if (kind.value == "int") throw 42;
    if (kind.value == "bad_alloc") throw std::bad_alloc();
    if (kind.value == "lost") throw graft::DeviceLostError("unplugged");
    if (kind.value == "unavailable") throw plugin::Unavailable("no dongle");
    if (kind.value == "long") throw std::runtime_error(std::string(5000, 'x'));
    if (!kind.value.empty()) kind.reject("a known kind");
    throw std::runtime_error("trouble in " + std::string(step));
  }
};

/// Negates, so that the test can tell that it ran.
struct Throwing : plugin::Implements<graft::Tanh> {
  static Support supports(const Problem& /*problem*/, const Kit& kit) {
    kit.reach("query");
    return accept();
  }

  Throwing(const Problem& /*problem*/, const Kit& owner) : kit(&owner) { kit->reach("prepare"); }

  void run(In<float> x, Out<float> y) const {
    kit->reach("run");
    kit->host.parallel_for(std::ssize(x), [&](std::int64_t i, std::size_t /*slot*/) {
      if (i == 3) kit->reach("task");
      y[i] = -x[i];
    });
  }

  const Kit* kit;
};

/// Fills y with its mark and the length of a row.
template <class T, int Mark>
struct Marking : plugin::Implements<graft::Relu> {
  void run(In<T> x, Out<T> y) const noexcept {
    std::ranges::fill(y, static_cast<T>(mark + x.shape().back()));
  }

  int mark = Mark;
};

Kit::Kit(const plugin::Host& services) : Backend(services) {
  reach("create");
  plugin::offer<Throwing, Marking<float, 100>, Marking<float, 200>, Marking<double, 300>>(*this);
}

}  // namespace

GRAFT_PLUGIN_BACKEND("kit", "1.0.0", Kit)
