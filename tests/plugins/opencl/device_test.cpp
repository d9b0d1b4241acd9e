// Devices, memory, the queue and the cache of binaries.
#include <future>
#include <graft/core.hpp>
#include <numeric>

#include "driver.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

using namespace graft;
using namespace graft::test;

namespace {

using Floats = std::vector<float>;

Config alone() { return {.backends = {"opencl"}}; }

Config on_device(const std::string& number) {
  Config config = alone();
  config.plugins["opencl"]["device"] = number;
  return config;
}

/// Such as "cpu GPU accelerator", with the chosen one in capitals.
std::string listing(const Config& config) {
  std::string text;
  const Runtime runtime(config);
  for (const DeviceInfo& device : runtime.backend("opencl").info().devices) {
    for (const char letter : device.kind + " ") {
      text += device.chosen ? static_cast<char>(std::toupper(letter)) : letter;
    }
  }
  return text.substr(0, text.size() - 1);
}

Tensor rectified(const Runtime& runtime, const Tensor& x) {
  Tensor y = Tensor::like(x);
  runtime.require<Relu>()(x, y);
  return y;
}

bool works(const Runtime& runtime) {
  return rectified(runtime, Tensor::from<float>({3}, {-1, 0, 2})).to_vector<float>() ==
         Floats{0, 0, 2};
}

bool works_with_cache(const std::filesystem::path& folder) {
  return works(Runtime({.backends = {"opencl"}, .cache_dir = folder}));
}

}  // namespace

TEST_CASE("every device is listed, and a GPU is chosen unless the config names another") {
  Driver driver;
  driver.device_types = {CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_GPU,
                         CL_DEVICE_TYPE_GPU};
  CHECK(listing(alone()) == "cpu accelerator GPU gpu");
  CHECK(listing(on_device("0")) == "CPU accelerator gpu gpu");
  CHECK(listing(on_device("3")) == "cpu accelerator gpu GPU");
  for (const char* wrong : {"4", "-1", "gpu", "1x", "99999999999999999999"}) {
    CHECK_THROWS_WITH(Runtime(on_device(wrong)),
                      ContainsSubstring("must be a device's number: 0 for \""));
  }
}

TEST_CASE("with no usable device, the backend is unavailable and says why") {
  Driver driver;
  driver.largest_group = 32;
  CHECK_THROWS_WITH(Runtime(alone()), ContainsSubstring("has no work-groups of 64"));
  driver.lists_no_device = true;
  const Runtime runtime({.backends = {"opencl?", "native"}});
  const PluginInfo& info = runtime.report().plugins.at(0);
  CHECK(info.status == PluginStatus::unavailable);
  CHECK_THAT(info.reason, ContainsSubstring("no OpenCL platform has a device") &&
                              ContainsSubstring("CL_DEVICE_NOT_FOUND"));
}

TEST_CASE("a device with no float64 declines it with the reason, and runs float32") {
  Driver driver;
  driver.hides_float64 = true;
  const Runtime runtime(alone());
  CHECK(works(runtime));
  CHECK_THROWS_WITH(runtime.require<Gemm>({DType::f64}), ContainsSubstring("has no float64"));
  CHECK_THROWS_WITH(runtime.require<Nrm2>({DType::f64}), ContainsSubstring("has no float64"));
  CHECK_THROWS_WITH(runtime.require<Relu>({DType::f64}), ContainsSubstring("has no float64"));
  const Runtime mixed({.backends = {"opencl", "native"}});
  CHECK(rectified(mixed, Tensor::from<double>({2}, {-1, 2})).to_vector<double>()[1] == 2);
}

TEST_CASE("empty tensors need no buffer of size zero") {
  const Runtime runtime(alone());
  const Tensor empty = Tensor::zeros(DType::f32, {0, 3});
  empty.sync(runtime.backend("opencl"));
  CHECK(rectified(runtime, empty).to_vector<float>().empty());
  const Tensor c(DType::f32, {3, 3});
  runtime.require<Gemm>()(empty.transpose({1, 0}), empty, c);
  CHECK(c.to_vector<float>() == Floats(9, 0));
}

TEST_CASE("repeated calls take no new memory, and wait for nothing until a result is read") {
  const Driver driver;
  const Runtime runtime(alone());
  const auto relu = runtime.require<Relu>();
  const auto call = [&](float value) {
    Tensor y(DType::f32, {2});
    relu(Tensor::from<float>({2}, {value, -1}), y);
    return y;
  };
  call(0);
  const int buffers = driver.buffers;
  // More than the queue keeps pending.
  for (int i = 0; i < 1500; ++i) {
    call(1);
  }
  const Tensor last = call(7);
  CHECK(driver.buffers == buffers);
  CHECK(driver.finishes == 0);
  CHECK(last.to_vector<float>() == Floats{7, 0});
}

TEST_CASE("an upload has read its source when it returns, whatever its size") {
  const Runtime runtime(alone());
  std::vector<Tensor> results;
  for (const std::int64_t count : {100, 150'001, 150'001, 300'001, 100}) {
    const Tensor x(DType::f32, {count});
    std::ranges::fill(x.overwrite<float>(), static_cast<float>(results.size()));
    results.push_back(rectified(runtime, x));
    std::ranges::fill(x.overwrite<float>(), 99);
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    CHECK(std::ranges::count(results[i].read<float>(), i) == results[i].size());
  }
}

TEST_CASE("running out of memory is an error that the application survives") {
  Driver driver;
  driver.largest_allocation = 1 << 20;
  const Runtime runtime(alone());
  CHECK_THROWS_WITH(Tensor::zeros(DType::u8, {(1 << 20) + 1}).sync(runtime.backend("opencl")),
                    ContainsSubstring("largest allocation is 1048576"));
  for (const cl_int status : {CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES}) {
    driver.allocation_status = status;
    CHECK_THROWS_AS(rectified(runtime, Tensor::zeros(DType::f32, {9999})), OutOfMemoryError);
    driver.allocation_status = CL_SUCCESS;
    CHECK(works(runtime));
  }
}

TEST_CASE("a command that fails in the queue reaches the reader by its code's name") {
  Driver driver;
  const Runtime runtime(alone());
  driver.command_status = CL_OUT_OF_RESOURCES;
  CHECK_THROWS_WITH(works(runtime), ContainsSubstring("CL_OUT_OF_RESOURCES (-5)"));
  driver.command_status = CL_COMPLETE;
  CHECK(works(runtime));

  driver.finish_status = CL_INVALID_COMMAND_QUEUE;
  CHECK_THROWS_WITH(works(runtime), ContainsSubstring("clFinish gave CL_INVALID_COMMAND_QUEUE"));
  CHECK(runtime.backend("opencl").is_lost());
}

TEST_CASE("a failed build gives the compiler's words, and is tried again") {
  Driver driver;
  const Runtime runtime(alone());
  driver.spoils_source = true;
  CHECK_THROWS_WITH(works(runtime), ContainsSubstring("CL_BUILD_PROGRAM_FAILURE") &&
                                        ContainsSubstring("a spoilt source"));
  driver.spoils_source = false;
  CHECK(works(runtime));
}

TEST_CASE("threads that call with new sizes share one compile, and keep their own arguments") {
  const Driver driver;
  const Runtime runtime(alone());
  const auto count_right = [&](std::int64_t first) {
    int right = 0;
    for (std::int64_t size = first; size < first + 20; ++size) {
      Floats values(size);
      std::ranges::iota(values, first);
      const Tensor y = rectified(runtime, Tensor::from<float>({size}, values));
      right += y.to_vector<float>() == values ? 1 : 0;
    }
    return right;
  };
  std::future<int> second = std::async(std::launch::async, count_right, 100);
  std::future<int> third = std::async(std::launch::async, count_right, 1000);
  CHECK(count_right(1) + second.get() + third.get() == 60);
  CHECK(driver.compiles == 1);
}

TEST_CASE("a cached binary spares the compile, unless it is damaged, refused or another driver's") {
  const ScratchFolder folder;
  Driver driver;
  const auto compiles = [&] {
    driver.compiles = driver.loads = 0;
    CHECK(works_with_cache(folder.path()));
    return driver.compiles.load();
  };
  CHECK(compiles() == 1);
  CHECK(compiles() == 0);

  const std::filesystem::path entry =
      *std::filesystem::directory_iterator(folder.path() / "opencl");
  resize_file(entry, file_size(entry) - 1);
  CHECK(compiles() == 1);
  CHECK(driver.loads == 0);
  CHECK(compiles() == 0);

  driver.version = "a newer one";
  CHECK(compiles() == 1);
  driver.refuses_binaries = true;
  CHECK(compiles() == 1);
  CHECK(driver.loads == 1);
}

TEST_CASE("a cache that cannot be written costs one warning") {
  const ScratchFolder folder;
  std::vector<std::string> warnings;
  const Runtime runtime(
      {.backends = {"opencl"},
       .cache_dir = folder.write("a file", ""),
       .log = LogLevel::warning,
       .log_sink = [&](LogLevel, std::string_view text) { warnings.emplace_back(text); }});
  CHECK(works(runtime));
  CHECK(rectified(runtime, Tensor::from<double>({1}, {2})).to_vector<double>()[0] == 2);
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0], ContainsSubstring("cannot write to") && ContainsSubstring("a file"));
}
