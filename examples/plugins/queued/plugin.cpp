// The shape of an accelerator's plugin: its own memory space and an in-order queue. Here a list of
// functions stands in for the device, and runs when the host waits.
#include <cmath>
#include <cstring>
#include <functional>
#include <graft/plugin.hpp>
#include <memory>

namespace plugin = graft::plugin;

class Accelerator : public plugin::Backend, public plugin::Memory, public plugin::Queue {
 public:
  explicit Accelerator(const plugin::Host& services);

  std::uint32_t alignment() const override { return alignof(std::max_align_t); }
  std::uint64_t largest_allocation() const override { return 1U << 30; }

  // The host never looks behind a handle. This one points to a block that queued work shares, so
  // the memory outlasts a release for as long as the queue needs it.
  using Block = std::shared_ptr<std::byte[]>;
  void* allocate(std::size_t bytes) override { return new Block(new std::byte[bytes]); }
  void release(void* memory) noexcept override { delete static_cast<Block*>(memory); }

  template <class T>
  static std::shared_ptr<T[]> at(graft_buffer buffer) {
    const Block& block = *static_cast<Block*>(buffer.memory);
    return {block, reinterpret_cast<T*>(block.get() + buffer.offset)};
  }

  // The source may change as soon as this returns, so the queue gets a copy.
  void upload(graft_buffer target, const void* source, std::size_t bytes) override {
    enqueue([to = at<char>(target), copy = std::string(static_cast<const char*>(source), bytes)] {
      copy.copy(to.get(), copy.size());
    });
  }

  // The host has just waited.
  void download(void* target, graft_buffer source, std::size_t bytes) override {
    std::memcpy(target, at<char>(source).get(), bytes);
  }

  // No lock is needed: the host never overlaps the calls that use the queue.
  void enqueue(std::function<void()> work) { queue_.push_back(std::move(work)); }

  void wait() override {
    for (const auto& work : std::exchange(queue_, {})) {
      work();
    }
  }

 private:
  std::vector<std::function<void()>> queue_;
};

class Tanh : public plugin::Implements<graft::Tanh> {
 public:
  static Support supports(const Problem& problem) {
    return problem.x.is<float>() && problem.contiguous() ? accept()
                                                         : decline("needs contiguous float32");
  }

  Tanh(const Problem& problem, Accelerator& device) : count_(problem.x.size()), device_(&device) {}

  // Queued work holds copies of all that it needs: the kernel may be gone before it runs.
  void run(const Call& call) const {
    device_->enqueue([count = count_, x = Accelerator::at<float>(call.buffers[0]),
                      y = Accelerator::at<float>(call.buffers[1])] {
      for (std::int64_t i = 0; i < count; ++i) {
        y[i] = std::tanh(x[i]);
      }
    });
  }

 private:
  std::int64_t count_;
  Accelerator* device_;
};

Accelerator::Accelerator(const plugin::Host& services) : Backend(services) {
  // With no device present, a real one throws plugin::Unavailable here.
  devices = {{.name = "make-believe accelerator", .kind = GRAFT_DEVICE_ACCELERATOR}};
  plugin::offer<Tanh>(*this);
}

GRAFT_PLUGIN_BACKEND("queued", "1.0.0", Accelerator)
