// A library that stands in for the parts of CUDA that need a device, when it is loaded ahead of
// them. NVRTC really compiles each kernel, and its PTX is interpreted. cuDNN really checks each
// descriptor and plans for the GPU that is described to it. cuBLAS's routines and cuDNN's engines
// are plain loops, written from their manuals.
#pragma once

#include <driver_types.h>

#include <atomic>
#include <graft/types/error.hpp>
#include <string>
#include <vector>

namespace graft::test {

/// How the simulator behaves, and what it has seen.
struct Simulation {
  struct Gpu {
    int architecture = 90;
    int multiprocessors = 132;
  };

  std::vector<Gpu> gpus{{}};
  int driver_version = 13000;
  std::size_t free_bytes = std::size_t{2} << 30;
  cudaError_t start_status = cudaSuccess;        ///< Of a device's context.
  cudaError_t fault = cudaSuccess;               ///< Once it is set, every call gives it.
  cudaError_t instantiate_status = cudaSuccess;  ///< Of a graph.
  bool spoils_source = false;
  bool has_engines = true;

  /// Launches, and calls of cuBLAS and cuDNN, that went to the queue and not into a graph.
  std::atomic<int> launches = 0, cublas_calls = 0, cudnn_calls = 0;
  std::atomic<int> compiles = 0, allocations = 0, waits = 0, graph_launches = 0, searches = 0;
  std::atomic<int> tf32_products = 0;
  std::atomic<int> living = 0;  ///< Blocks, streams, events, graphs, libraries and handles.
  std::vector<std::int64_t> engine_notes;  ///< Of the last plan that cuDNN made.
};

GRAFT_API Simulation& simulation();

/// The device whose context the calling thread has, or -1.
GRAFT_API int& current_device();

}  // namespace graft::test
