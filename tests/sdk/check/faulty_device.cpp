// A correct plugin with its own memory, a queue and replay, but for the one fault that its
// setting plants.
#include <algorithm>
#include <deque>
#include <functional>
#include <graft/plugin.hpp>

namespace {

namespace plugin = graft::plugin;

/// Serial, and frees nothing until the end, which keeps it simple.
struct Device : plugin::Backend, plugin::Memory, plugin::Queue, plugin::Replay {
  using Work = std::deque<std::function<void()>>;

  static constexpr std::array setting_keys{"fault"};

  explicit Device(const plugin::Host& services);

  /// A handle is no address of the data.
  static float* at(graft_buffer buffer) {
    const std::size_t first = buffer.offset / sizeof(float);
    return static_cast<std::vector<float>*>(buffer.memory)->data() + first;
  }

  std::uint32_t alignment() const override { return 8; }
  std::uint64_t largest_allocation() const override { return 1U << 24; }
  void* allocate(std::size_t bytes) override { return &blocks.emplace_back(bytes / 4 + 1); }
  void release(void* /*memory*/) noexcept override {}

  void upload(graft_buffer target, const void* source, std::size_t bytes) override {
    std::memcpy(at(target), source, bytes);
  }

  void download(void* target, graft_buffer source, std::size_t bytes) override {
    std::memcpy(target, at(source), bytes);
  }

  void wait() override {
    for (; !queue.empty() && fault != "missing_sync"; queue.pop_front()) {
      std::exchange(queue.front(), [] {})();
    }
  }

  void begin_recording() override {
    if (fault != "unrecorded") current = &recordings.emplace_back();
  }

  void* end_recording() override {
    current = &queue;
    return &(fault == "unrecorded" ? recordings.emplace_back() : recordings.back());
  }

  void play(void* recording) override {
    Work& work = *static_cast<Work*>(recording);
    queue.insert(queue.end(), work.begin(), work.end());
    if (fault == "plays_once") work.clear();
  }

  void discard(void* /*recording*/) noexcept override {}

  void copy(std::span<const graft_copy> copies) override {
    for (const graft_copy& each : copies) {
      const std::size_t bytes = fault == "short_copy" ? each.bytes / 16 * 16 : each.bytes;
      queue.emplace_back([=] { std::memcpy(at(each.target), at(each.source), bytes); });
    }
  }

  std::string fault;
  std::deque<std::vector<float>> blocks;
  Work queue;
  std::deque<Work> recordings;
  Work* current = &queue;  ///< Where kernels go.
};

struct Relu : plugin::Implements<graft::Relu> {
  static Support supports(const Problem& problem) {
    return {problem.x.is<float>() && problem.contiguous(), "needs contiguous float32"};
  }

  Relu(const Problem& problem, Device& owner) : count(problem.x.size()), device(&owner) {}

  void run(const Call& call) const {
    device->current->emplace_back([x = std::span(Device::at(call.buffers[0]), count),
                                   y = Device::at(call.buffers[1]), fault = device->fault] {
      if (x.size() == 17 && fault == "lost") throw graft::DeviceLostError("it fell off the bus");
      if (x.size() == 17 && fault == "queued_failure") throw graft::Error("a late failure");
      std::ranges::transform(x, y, [](float value) { return std::max(value, 0.0F); });
      if (fault == "overrun" && x.size() == 17) y[x.size()] = 0;
      // A second run gives the same result, so only a look at the device's copy shows this.
      if (fault == "changed_input") std::copy_n(y, x.size(), x.data());
    });
  }

  std::size_t count;
  Device* device;
};

Device::Device(const plugin::Host& services) : Backend(services) {
  if (const auto setting = host.setting("fault")) fault = setting->value;
  serial = true;
  plugin::offer<Relu>(*this);
}

}  // namespace

GRAFT_PLUGIN_BACKEND("faulty_device", "1.0.0", Device)
