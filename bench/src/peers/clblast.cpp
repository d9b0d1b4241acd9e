#include "peers/clblast.hpp"

#include <algorithm>

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
// After the OpenCL version is chosen.
#include <clblast.h>

namespace bench {
namespace {

cl::Device device_of(const graft::Runtime& runtime) {
  const std::vector<graft::DeviceInfo>& listed = runtime.backend("opencl").info().devices;
  const std::string& name = std::ranges::find(listed, true, &graft::DeviceInfo::chosen)->name;
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    for (const cl::Device& device : devices) {
      if (name.contains(device.getInfo<CL_DEVICE_NAME>())) return device;
    }
  }
  throw std::runtime_error("no OpenCL device is called " + name);
}

/// One for all rows, since CLBlast compiles its routines for each context.
cl::CommandQueue& queue_of(const graft::Runtime& runtime) {
  static cl::CommandQueue queue(cl::Context(device_of(runtime)));
  return queue;
}

cl::Buffer uploaded(const cl::CommandQueue& queue, const graft::Tensor& tensor) {
  const std::span<const std::byte> bytes = tensor.read_bytes();
  cl::Buffer buffer(queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, bytes.size());
  queue.enqueueWriteBuffer(buffer, CL_TRUE, 0, bytes.size(), bytes.data());
  return buffer;
}

/// `enqueue` takes the queue's address, and returns CLBlast's status.
template <class Enqueue>
Runner runner_of(cl::CommandQueue& queue, const cl::Buffer& output, const Enqueue& enqueue) {
  const auto work = [&queue, enqueue] {
    if (enqueue(&queue()) != clblast::StatusCode::kSuccess)
      throw std::runtime_error("CLBlast failed");
    queue.finish();
  };
  const auto download = [&queue, output] {
    std::vector<float> values(output.getInfo<CL_MEM_SIZE>() / sizeof(float));
    queue.enqueueReadBuffer(output, CL_TRUE, 0, values.size() * sizeof(float), values.data());
    return values;
  };
  return {timed(work), download};
}

constexpr auto kRowMajor = clblast::Layout::kRowMajor;
constexpr auto kPlain = clblast::Transpose::kNo;

}  // namespace

Runner clblast_gemm(const graft::Runtime& runtime, const GemmWork& work) {
  cl::CommandQueue& queue = queue_of(runtime);
  const std::size_t m = work.rows();
  const std::size_t n = work.columns();
  const std::size_t k = work.depth();
  std::size_t bytes = 0;
  clblast::GemmTempBufferSize<float>(kRowMajor, kPlain, kPlain, m, n, k, 0, k, 0, n, 0, n, &queue(),
                                     bytes);
  const cl::Buffer scratch(queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, bytes + 1);
  const cl::Buffer c = uploaded(queue, work.c);
  return runner_of(
      queue, c,
      [=, a = uploaded(queue, work.a()), b = uploaded(queue, work.b())](cl_command_queue* on) {
        return clblast::Gemm(kRowMajor, kPlain, kPlain, m, n, k, 1.0F, a(), 0, k, b(), 0, n, 0.0F,
                             c(), 0, n, on, nullptr, scratch());
      });
}

Runner clblast_vectors(const graft::Runtime& runtime, const VectorWork& work) {
  cl::CommandQueue& queue = queue_of(runtime);
  const std::size_t n = work.x.size();
  const cl::Buffer x = uploaded(queue, work.x);
  const cl::Buffer y = uploaded(queue, work.y);
  const cl::Buffer matrix = uploaded(queue, work.matrix);
  const cl::Buffer result = uploaded(queue, work.result);
  const cl::Buffer& not_x = &work.output() == &work.y ? y : result;
  return runner_of(queue, &work.output() == &work.x ? x : not_x,
                   [=, routine = work.routine](cl_command_queue* on) {
                     // clang-format off
    switch (routine) {
      case Routine::axpy: return clblast::Axpy(n, VectorWork::kAlpha, x(), 0, 1, y(), 0, 1, on);
      case Routine::scal: return clblast::Scal(n, VectorWork::kAlpha, x(), 0, 1, on);
      case Routine::swap: return clblast::Swap<float>(n, x(), 0, 1, y(), 0, 1, on);
      case Routine::dot: return clblast::Dot<float>(n, result(), 0, x(), 0, 1, y(), 0, 1, on);
      case Routine::nrm2: return clblast::Nrm2<float>(n, result(), 0, x(), 0, 1, on);
      case Routine::asum: return clblast::Asum<float>(n, result(), 0, x(), 0, 1, on);
      case Routine::gemv: break;
    }
                     // clang-format on
                     return clblast::Gemv(kRowMajor, kPlain, n, n, 1.0F, matrix(), 0, n, x(), 0, 1,
                                          0.0F, y(), 0, 1, on);
                   });
}

Runner opencl_allocation(const graft::Runtime& runtime, const graft::Tensor& tensor) {
  return {timed([&queue = queue_of(runtime), tensor] { uploaded(queue, tensor); }),
          values_of(tensor)};
}

Runner opencl_round_trip(const graft::Runtime& runtime, const graft::Tensor& tensor) {
  const cl::CommandQueue& queue = queue_of(runtime);
  const auto there_and_back = [&queue, buffer = uploaded(queue, tensor), data = data_of(tensor),
                               bytes = tensor.read_bytes().size()] {
    queue.enqueueWriteBuffer(buffer, CL_FALSE, 0, bytes, data);
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, bytes, data);
  };
  return {timed(there_and_back), values_of(tensor)};
}

}  // namespace bench
