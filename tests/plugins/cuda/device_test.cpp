// Devices, memory, the stream, failures and the cache of binaries, on the simulator.
#include <future>
#include <numeric>

#include "fixtures.hpp"
#include "support/scratch.hpp"

using namespace graft;
using namespace graft::test;

namespace {

Tensor rectified(const Runtime& runtime, const Floats& values) {
  Tensor y(DType::f32, {std::ssize(values)});
  runtime.require<Relu>()(Tensor::from<float>(y.shape(), values), y);
  return y;
}

bool works(const Runtime& runtime) {
  return rectified(runtime, {-1, 0, 2}).to_vector<float>() == Floats{0, 0, 2};
}

std::size_t chosen_by(const Config& config) {
  const Runtime runtime(config);
  const std::vector<DeviceInfo>& devices = runtime.backend("cuda").info().devices;
  REQUIRE(works(runtime));
  return std::ranges::find(devices, true, &DeviceInfo::chosen) - devices.begin();
}

std::string why_unavailable() {
  const Runtime runtime({.backends = {"cuda?", "native"}});
  const PluginInfo& info = runtime.report().plugins.at(0);
  CHECK(info.status == PluginStatus::unavailable);
  CHECK(works(runtime));
  CHECK_THROWS_WITH(Runtime(Simulated::alone()), ContainsSubstring(info.reason));
  return info.reason;
}

}  // namespace

TEST_CASE_METHOD(Simulated, "the largest usable GPU is chosen, unless the config names another") {
  gpu.gpus = {{75, 40}, {90, 132}, {70, 200}};
  CHECK(chosen_by(alone()) == 1);
  CHECK(chosen_by(alone({{"device", "0"}})) == 0);
  CHECK_THROWS_WITH(Runtime(alone({{"device", "2"}})), ContainsSubstring("is sm_70"));
  CHECK_THROWS_WITH(Runtime(alone({{"device", "3"}})), ContainsSubstring("a device's number"));
}

TEST_CASE_METHOD(Simulated,
                 "with no usable device, the backend is unavailable with the true cause") {
  gpu.start_status = cudaErrorDevicesUnavailable;
  CHECK_THAT(why_unavailable(), ContainsSubstring("busy or unavailable"));
  gpu.gpus.clear();
  CHECK_THAT(why_unavailable(), ContainsSubstring("finds no device"));
  gpu.driver_version = 12040;
  CHECK_THAT(why_unavailable(), ContainsSubstring("is for CUDA 12.4, not 13."));
  gpu.driver_version = 0;
  CHECK_THAT(why_unavailable(), ContainsSubstring("there is no NVIDIA driver"));
}

TEST_CASE_METHOD(Simulated, "any thread may call, and keeps the context that it had") {
  gpu.gpus = {{90, 40}, {90, 132}};
  const Runtime runtime(alone());
  const auto context_after_work = [&](int context) {
    current_device() = context;
    return works(runtime) ? current_device() : -2;
  };
  std::future<int> with_none = std::async(std::launch::async, context_after_work, -1);
  std::future<int> with_another = std::async(std::launch::async, context_after_work, 0);
  CHECK(with_none.get() == -1);
  CHECK(with_another.get() == 0);
  CHECK(current_device() == -1);
}

TEST_CASE_METHOD(Simulated, "repeated calls take no new memory, and wait only for a result") {
  const Runtime runtime(alone());
  rectified(runtime, {0, -1});
  const int allocations = gpu.allocations;
  for (int i = 0; i < 50; ++i) {
    rectified(runtime, {1, -1});
  }
  const Tensor last = rectified(runtime, {7, -1});
  CHECK(gpu.allocations == allocations);
  CHECK(gpu.waits == 0);
  CHECK(last.to_vector<float>() == Floats{7, 0});
}

TEST_CASE_METHOD(Simulated, "transfers of any size arrive whole, however many are queued") {
  const Backend device = Runtime(alone()).backend("cuda");
  const auto swap = device.require<Swap>();
  std::vector<std::pair<Tensor, Floats>> transfers;
  // Less than a half of the staging memory, exactly one, and several with a remainder.
  for (const std::int64_t count : {3, 1 << 20, 700'001, 3'200'003, 5}) {
    Floats values(count);
    std::ranges::iota(values, transfers.size());
    const Tensor tensor = Tensor::from<float>({count}, values);
    // Makes the host's copy stale.
    swap(tensor.slice(0, {0, 1}), tensor.slice(0, {1, 2}));
    std::swap(values[0], values[1]);
    transfers.emplace_back(tensor, values);
  }
  for (const auto& [tensor, values] : transfers) {
    CHECK(std::ranges::equal(tensor.read<float>(), values));
  }
}

TEST_CASE_METHOD(Simulated, "running out of memory is an error that the application survives") {
  gpu.free_bytes = 1'100'000;
  const Runtime runtime(alone());
  const auto place = [&](std::int64_t count) { filled(0, {count}).sync(runtime.backend("cuda")); };
  CHECK_THROWS_MATCHES(place(300'000), OutOfMemoryError,
                       Catch::Matchers::Predicate<OutOfMemoryError>([](const auto& error) {
                         return std::string_view(error.what()).ends_with("out of memory");
                       }));
  place(200'000);
  // This fits only if the block that has just become idle is given back.
  place(150'000);
  CHECK(works(runtime));
}

TEST_CASE_METHOD(Simulated, "an illegal address loses the device, and every reader hears of it") {
  const Runtime runtime(alone());
  const Tensor y = rectified(runtime, {1});
  gpu.fault = cudaErrorIllegalAddress;
  CHECK_THROWS_WITH(y.to_vector<float>(), ContainsSubstring("an illegal memory access"));
  CHECK(runtime.backend("cuda").is_lost());
  CHECK_THROWS_AS(works(runtime), DeviceLostError);
}

TEST_CASE_METHOD(Simulated, "a kernel that does not compile is an error with NVRTC's words") {
  gpu.spoils_source = true;
  CHECK_THROWS_WITH(works(Runtime(alone())), ContainsSubstring("a planted fault"));
}

TEST_CASE_METHOD(Simulated,
                 "a binary is compiled once for each architecture, then read from disk") {
  const ScratchFolder folder;
  const Config config{.backends = {"cuda"}, .cache_dir = folder.path()};
  CHECK(works(Runtime(config)));
  CHECK(works(Runtime(config)));
  CHECK(gpu.compiles == 1);
  gpu.gpus = {{86}};
  CHECK(works(Runtime(config)));
  CHECK(gpu.compiles == 2);
}
