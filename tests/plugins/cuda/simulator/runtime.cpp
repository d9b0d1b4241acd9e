// CUDA's runtime, and NVRTC's output.
#include <cuda.h>
#include <nvrtc.h>

#include <cstring>
#include <memory>

#include "device.hpp"
#include "ptx/module.hpp"

using namespace graft::test;

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
struct CUevent_st {
  cudaStream_t stream = nullptr;
  std::size_t place = 0;
};

struct CUgraph_st {
  std::vector<Work> work;
};

struct CUgraphExec_st {
  std::vector<Work> work;
};

struct CUkern_st {
  std::shared_ptr<const ptx::Module> module;
  const ptx::Function* entry;
};

struct CUlib_st {
  std::shared_ptr<const ptx::Module> module;
  std::deque<CUkern_st> kernels{};
};

namespace {

/// By their ends.
std::map<const std::byte*, const std::byte*>& pinned() {
  static auto* all = new std::map<const std::byte*, const std::byte*>;
  return *all;
}

void expect_pinned(const void* memory, std::size_t bytes) {
  const auto* start = static_cast<const std::byte*>(memory);
  const auto found = pinned().lower_bound(start + bytes);
  expect(found != pinned().end() && found->second <= start, "a queued copy needs pinned memory");
}

CUresult get_context(CUcontext* context) {
  *context = std::bit_cast<CUcontext>(std::intptr_t{current_device() + 1});
  return CUDA_SUCCESS;
}

CUresult set_context(CUcontext context) {
  current_device() = static_cast<int>(std::bit_cast<std::intptr_t>(context)) - 1;
  return CUDA_SUCCESS;
}

void finish(cudaStream_t stream) { stream->advance_to(stream->done + stream->pending.size()); }

}  // namespace

extern "C" {

cudaError_t cudaGetLastError() { return simulation().fault; }

cudaError_t cudaDriverGetVersion(int* version) {
  *version = simulation().driver_version;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  if (simulation().driver_version < CUDART_VERSION / 1000 * 1000)
    return cudaErrorInsufficientDriver;
  *count = static_cast<int>(simulation().gpus.size());
  return *count == 0 ? cudaErrorNoDevice : cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* facts, int device) {
  const Simulation::Gpu& gpu = simulation().gpus.at(device);
  *facts = {};
  std::string_view("simulated GPU").copy(facts->name, sizeof(facts->name));
  facts->major = gpu.architecture / 10;
  facts->minor = gpu.architecture % 10;
  facts->multiProcessorCount = gpu.multiprocessors;
  facts->totalGlobalMem = std::size_t{8} << 30;
  facts->memoryPoolsSupported = 1;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (simulation().start_status == cudaSuccess) current_device() = device;
  return simulation().start_status;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** function,
                                             unsigned /*version*/, unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*status*/) {
  const std::string_view name = symbol;
  *function = nullptr;
  if (name == "cuCtxGetCurrent") *function = reinterpret_cast<void*>(get_context);
  if (name == "cuCtxSetCurrent") *function = reinterpret_cast<void*>(set_context);
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return create(stream);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  entered([&] { finish(stream); });
  return destroy(stream);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  ++simulation().waits;
  return entered([&] { finish(stream); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return create(event);
}
cudaError_t cudaEventDestroy(cudaEvent_t event) { return destroy(event); }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return entered([&] { *event = {stream, stream->done + stream->pending.size()}; });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return entered([&] {
    if (event->stream) event->stream->advance_to(event->place);
  });
}

cudaError_t cudaMallocAsync(void** block, std::size_t bytes, cudaStream_t stream) {
  return entered([&] {
    expect(!stream->captured, "a graph would own this allocation");
    expect_context();
    // What is freed earlier in the stream serves this allocation.
    if (bytes > simulation().free_bytes) finish(stream);
    *block = allocate_block(bytes);
    ++simulation().living;
  });
}

cudaError_t cudaFreeAsync(void* block, cudaStream_t stream) {
  return entered([&] {
    stream->enqueue([block] { free_block(block); });
    --simulation().living;
  });
}

cudaError_t cudaHostAlloc(void** memory, std::size_t bytes, unsigned /*flags*/) {
  return entered([&] {
    auto* start = new std::byte[bytes];
    pinned()[start + bytes] = start;
    *memory = start;
    ++simulation().living;
  });
}

cudaError_t cudaFreeHost(void* memory) {
  entered(
      [&] { std::erase_if(pinned(), [&](const auto& each) { return each.second == memory; }); });
  delete[] static_cast<std::byte*>(memory);
  --simulation().living;
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, std::size_t bytes,
                            cudaMemcpyKind kind, cudaStream_t stream) {
  return entered([&] {
    expect_pinned(kind == cudaMemcpyHostToDevice ? source : target, bytes);
    stream->enqueue([=] {
      if (kind == cudaMemcpyHostToDevice) {
        std::memcpy(view_of(std::bit_cast<std::uint64_t>(target), bytes), source, bytes);
      } else {
        std::memcpy(target, view_of(std::bit_cast<std::uint64_t>(source), bytes), bytes);
      }
    });
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return entered([&] {
    expect(!stream->captured, "the stream captures already");
    stream->captured.emplace();
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  const cudaError_t status = create(graph, stream->captured.value());
  stream->captured.reset();
  return status;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* ready, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  const cudaError_t status = simulation().instantiate_status;
  return status == cudaSuccess ? create(ready, graph->work) : status;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  ++simulation().graph_launches;
  return entered([&] {
    for (const Work& work : graph->work) {
      stream->enqueue(work);
    }
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) { return destroy(graph); }

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name,
                               int count, const char* const* headers, const char* const* names) {
  ++simulation().compiles;
  const char* given = simulation().spoils_source ? "a planted fault" : source;
  return GRAFT_REAL(nvrtcCreateProgram)(program, given, name, count, headers, names);
}

// The machine code is made all the same, but it is the PTX that gets loaded.
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, std::size_t* size) {
  return nvrtcGetPTXSize(program, size);
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* code) { return nvrtcGetPTX(program, code); }

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code,
                                cudaJitOption* /*options*/, void** /*values*/, unsigned /*count*/,
                                cudaLibraryOption* /*more_options*/, void** /*more_values*/,
                                unsigned /*more_count*/) {
  const std::string text = static_cast<const char*>(code);
  std::shared_ptr<const ptx::Module> module;
  const cudaError_t status = entered([&] {
    expect_context();
    const int architecture = simulation().gpus.at(current_device()).architecture;
    expect(text.contains(".target sm_" + std::to_string(architecture)),
           "the code is for another architecture");
    module = std::make_shared<const ptx::Module>(ptx::parse(text));
  });
  return status == cudaSuccess ? create(library, module) : status;
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) { return destroy(library); }

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return entered([&] {
    for (const ptx::Function& function : library->module->functions) {
      if (function.name != name) continue;
      *kernel = &library->kernels.emplace_back(library->module, &function);
      return;
    }
    throw Refusal{cudaErrorSymbolNotFound};
  });
}

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** parameters,
                             std::size_t /*shared_bytes*/, cudaStream_t stream) {
  return entered([&] {
    const CUkern_st kernel = *static_cast<const CUkern_st*>(function);
    expect(grid.x > 0 && grid.x < 1U << 31 && block.x <= kernel.entry->most_threads,
           "the grid or the block has a wrong size");
    ptx::Launch launch{kernel.entry, grid.x, block.x, {}};
    for (const std::uint64_t address : kernel.entry->parameters) {
      const auto* bytes = static_cast<const std::byte*>(parameters[launch.parameters.size()]);
      launch.parameters.emplace_back(bytes, bytes + kernel.module->variable_at(address).bytes);
    }
    stream->enqueue([kernel, launch] { ptx::run(*kernel.module, launch, view_of); },
                    &simulation().launches);
  });
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
