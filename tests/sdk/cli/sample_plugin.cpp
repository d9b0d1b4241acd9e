// A plugin with all that the commands show: a setting, a device, a tolerance and its own
// capability.
#include <algorithm>
#include <cstdlib>
#include <graft/plugin.hpp>

namespace {

struct Swish : graft::Activation<> {
  static constexpr std::string_view id = "acme.swish|fast/2";
};

/// The commands only ever query it.
template <class C>
struct Rough : graft::plugin::Implements<C> {
  static constexpr double tolerance = 0.25;
  void run(graft::plugin::In<double> x, graft::plugin::Out<double> y) const {
    std::ranges::copy(x, y.begin());
  }
};

struct Sample : graft::plugin::Backend {
  static constexpr std::array setting_keys{"device"};

  explicit Sample(const graft::plugin::Host& services) : Backend(services) {
    if (const auto device = host.setting("device"); device && device->value == "cursed") {
      std::abort();
    }
    devices = {{"Acme One", GRAFT_DEVICE_ACCELERATOR, 8, 1U << 30}};
    graft::plugin::offer<Rough<graft::Tanh>, Rough<Swish>>(*this);
  }
};

}  // namespace

GRAFT_PLUGIN_BACKEND("sample", "2.1", Sample)
