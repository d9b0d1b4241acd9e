// A device that punishes a careless host: its handles are no addresses, fresh memory holds NaN, and
// nothing that is queued happens before the next wait. It logs each event, for tests to count. The
// settings fail_call and lose_call give the number of a call into it that is to fail.
#include "async_plugin.hpp"

#include <cmath>
#include <functional>
#include <graft/plugin.hpp>
#include <limits>
#include <map>
#include <memory>
#include <mutex>

namespace {

namespace plugin = graft::plugin;
using graft::test::Fault;

using Work = std::vector<std::function<void()>>;

class Device : public plugin::Backend,
               public plugin::Memory,
               public plugin::Queue,
               public plugin::Replay {
 public:
  static constexpr std::array setting_keys{"fail_call", "lose_call", "present", "recording"};

  explicit Device(const plugin::Host& services);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device() override {
    if (has_failed_) drain();  // A lost device is not waited for, and the last wait may fail.
    note(blocks_.empty() && queue_.empty() && recordings_ == 0 ? "closed" : "leaked");
  }

  std::uint32_t alignment() const override { return 16; }
  std::uint64_t largest_allocation() const override { return 1 << 26; }

  void* allocate(std::size_t bytes) override {
    enter("allocate");
    const std::lock_guard lock(mutex_);
    blocks_[++handles_].assign(bytes / sizeof(float) + 1, std::numeric_limits<float>::quiet_NaN());
    return std::bit_cast<void*>(handles_);
  }

  void release(void* memory) noexcept override {
    const std::lock_guard lock(mutex_);
    queue_.emplace_back([this, memory] { blocks_.erase(std::bit_cast<std::uintptr_t>(memory)); });
  }

  void upload(graft_buffer target, const void* source, std::size_t bytes) override {
    enter("upload");
    const std::string staged(static_cast<const char*>(source), bytes);
    enqueue([this, target, staged] { std::memcpy(at(target), staged.data(), staged.size()); });
  }

  void download(void* target, graft_buffer source, std::size_t bytes) override {
    std::memset(target, 0x7F, bytes / 2);  // As a transfer that breaks off would leave it.
    enter("download");
    const std::lock_guard lock(mutex_);
    std::memcpy(target, at(source), bytes);
  }

  void wait() override {
    enter("wait");
    drain();
    const Fault fault = std::exchange(pending_fault, Fault::none);
    if (fault == Fault::in_queue) throw graft::Error("a planted fault in the queue");
    if (fault == Fault::device_lost) throw graft::DeviceLostError("a planted loss");
  }

  void begin_recording() override {
    enter("begin");
    recorded_ = std::make_unique<Work>();
  }

  void* end_recording() override {
    std::unique_ptr<Work> recording = std::move(recorded_);
    enter("record");
    if (host.setting("recording")) throw graft::Error("a planted fault in a recording");
    ++recordings_;
    return recording.release();
  }

  void play(void* recording) override {
    enter("play");
    for (const auto& work : *static_cast<Work*>(recording)) {
      enqueue(work);
    }
  }

  void discard(void* recording) noexcept override {
    delete static_cast<Work*>(recording);
    --recordings_;
  }

  void copy(std::span<const graft_copy> copies) override {
    enter("copy");
    for (const graft_copy& each : copies) {
      enqueue([this, each] { std::memcpy(at(each.target), at(each.source), each.bytes); });
    }
  }

  void note(const char* event) const { host.log(GRAFT_LOG_DEBUG, event); }

  /// Notes a call that may fail, and fails it if the settings say so.
  void enter(const char* call) {
    note(call);
    const std::string number = std::to_string(++calls_);
    const auto names_it = [&](const char* key) {
      const auto setting = host.setting(key);
      return setting && setting->value == number;
    };
    if (!names_it("fail_call") && !names_it("lose_call")) return;
    const std::string text = std::string("planted in ") + call;
    note(text.c_str());
    has_failed_ = true;
    if (names_it("fail_call")) throw graft::Error(text);
    throw graft::DeviceLostError(text);
  }

  void enqueue(std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    (recorded_ ? *recorded_ : queue_).push_back(std::move(work));
  }

  // For queued work only.
  float* at(graft_buffer buffer) {
    return &blocks_.at(std::bit_cast<std::uintptr_t>(buffer.memory))[buffer.offset / sizeof(float)];
  }
  Fault pending_fault = Fault::none;

 private:
  void drain() {
    const std::lock_guard lock(mutex_);
    for (const auto& work : std::exchange(queue_, {})) {
      work();
    }
  }

  std::atomic<int> calls_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::mutex mutex_;
  std::uintptr_t handles_ = 0;
  std::map<std::uintptr_t, std::vector<float>> blocks_;
  Work queue_;
  std::unique_ptr<Work> recorded_;
  int recordings_ = 0;
};

/// The base of a kernel that maps contiguous floats one by one.
template <class C>
class Elementwise : public plugin::Implements<C> {
 public:
  static plugin::Support supports(const graft::Problem<C>& problem) {
    if (problem.x.dtype != graft::DType::f32) return Elementwise::decline("has only float32");
    return problem.contiguous() ? Elementwise::accept()
                                : Elementwise::decline("needs it contiguous");
  }

  Elementwise(const graft::Problem<C>& problem, Device& device)
      : device_(device), count_(problem.x.size()) {
    device.enter("prepare");
  }

 protected:
  void enqueue(const plugin::Call& call, float (*function)(float), Fault fault) const {
    device_.enter("run");
    device_.enqueue([&device = device_, count = count_, x = call.buffers[0], y = call.buffers[1],
                     function, fault] {
      for (std::int64_t i = 0; i < count; ++i) {
        device.at(y)[i] = function(device.at(x)[i]);
      }
      if (fault != Fault::none) device.pending_fault = fault;
    });
  }

 private:
  Device& device_;
  std::int64_t count_;
};

struct Sigmoid : Elementwise<graft::Sigmoid> {
  using Elementwise::Elementwise;
  void run(const Call& call) const {
    enqueue(call, [](float x) { return 1 / (1 + std::exp(-x)); }, Fault::none);
  }
};

class FaultyCopy : public Elementwise<graft::test::FaultyCopy> {
 public:
  FaultyCopy(const Problem& problem, Device& device)
      : Elementwise(problem, device), fault_(problem.params.fault) {}

  void run(const Call& call) const {
    if (fault_ == Fault::at_once) throw graft::Error("a planted fault in run");
    enqueue(call, [](float x) { return x; }, fault_);
  }

 private:
  Fault fault_;
};

/// Reads b by columns: from a packed copy if it is constant, else from the workspace.
class Gemm : public plugin::Implements<graft::Gemm> {
 public:
  static Support supports(const Problem& p) {
    const bool plain = p.a.is<float>() && p.a.rank() == 2 && p.contiguous();
    return plain ? accept() : decline("has only plain 2-D float32");
  }

  Gemm(const Problem& p, Device& device)
      : device_(&device),
        params_(p.params),
        rows_(p.c.shape[0]),
        columns_(p.c.shape[1]),
        depth_(p.b.shape[0]),
        packed_(p.b.constant) {}

  std::size_t workspace_bytes() const { return packed_ ? 0 : b_bytes(); }

  std::vector<plugin::Packing> packings() const {
    if (!packed_) return {};
    return {{.operand = 1, .format = "columns", .bytes = b_bytes()}};
  }

  void pack(std::size_t /*operand*/, graft_buffer source, graft_buffer packed) const {
    device_->enter("pack");
    device_->enqueue([*this, source, packed] { transpose(source, packed); });
  }

  void run(const Call& call) const {
    device_->enter("run");
    device_->enqueue([*this, a = call.buffers[0], b = call.buffers[1], c = call.buffers[2],
                      workspace = call.workspace] {
      if (!packed_) transpose(b, workspace);
      multiply(device_->at(a), device_->at(packed_ ? b : workspace), device_->at(c));
    });
  }

 private:
  std::size_t b_bytes() const { return depth_ * columns_ * sizeof(float); }

  void transpose(graft_buffer b, graft_buffer by_columns) const {
    const float* source = device_->at(b);
    float* target = device_->at(by_columns);
    for (std::int64_t i = 0; i < depth_ * columns_; ++i) {
      target[i % columns_ * depth_ + i / columns_] = source[i];
    }
  }

  void multiply(const float* a, const float* by_columns, float* c) const {
    for (std::int64_t i = 0; i < rows_ * columns_; ++i) {
      double sum = 0;
      for (std::int64_t k = 0; k < depth_; ++k) {
        sum += double{a[i / columns_ * depth_ + k]} * by_columns[i % columns_ * depth_ + k];
      }
      c[i] =
          static_cast<float>(params_.alpha * sum + (params_.beta == 0 ? 0 : params_.beta * c[i]));
    }
  }

  Device* device_;
  Params params_;
  std::int64_t rows_, columns_, depth_;
  bool packed_;
};

Device::Device(const plugin::Host& services) : Backend(services) {
  if (const auto present = host.setting("present"); present && present->value != "yes") {
    if (present->value != "no") present->reject("yes or no");
    throw plugin::Unavailable("no test device is plugged in");
  }
  devices = {{.name = "test device", .kind = GRAFT_DEVICE_ACCELERATOR}};
  plugin::offer<Sigmoid, FaultyCopy, Gemm>(*this);
}

}  // namespace

GRAFT_PLUGIN_BACKEND("async", "1.0.0", Device)
