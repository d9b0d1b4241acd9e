// The simulated device punishes a careless host: its addresses are none that the host can read,
// fresh memory holds NaN, and no work is done until the host waits for it.
#pragma once

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <deque>
#include <functional>
#include <mutex>
#include <optional>

#include "simulator.hpp"

namespace graft::test {

using Work = std::function<void()>;

/// Thrown inside an entry point, for it to return.
struct Refusal {
  cudaError_t status;
};

/// Refuses a call that breaks a rule of CUDA's, and says which on stderr.
void expect(bool condition, const char* rule);

/// Throws unless the calling thread has a device's context.
void expect_context();

/// The body of an entry point. One runs at a time.
cudaError_t entered(const std::function<void()>& body);

void* allocate_block(std::size_t bytes);
void free_block(void* block);
/// The host's view of bytes in one block. Throws Error if they lie outside it.
std::byte* view_of(std::uint64_t address, std::size_t bytes);

template <class T>
T& element_at(const void* first, std::int64_t index) {
  const auto address = reinterpret_cast<std::uintptr_t>(first) + index * sizeof(T);
  if (address % sizeof(T) != 0) throw Error("an element is misaligned");
  return *reinterpret_cast<T*>(view_of(address, sizeof(T)));
}

/// Gives a handle a new object, and counts it.
template <class Object, class... Arguments>
cudaError_t create(Object** handle, Arguments... arguments) {
  return entered([&] {
    expect_context();
    *handle = new Object{std::move(arguments)...};
    ++simulation().living;
  });
}

template <class Object>
cudaError_t destroy(Object* handle) {
  delete handle;
  --simulation().living;
  return cudaSuccess;
}

/// The library's own function, which this one's hides.
#define GRAFT_REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

}  // namespace graft::test

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's name.
struct CUstream_st {
  int device = graft::test::current_device();
  std::deque<graft::test::Work> pending{};
  std::size_t done = 0;
  std::optional<std::vector<graft::test::Work>> captured{};

  /// Adds one to `count` unless the work is captured.
  void enqueue(graft::test::Work work, std::atomic<int>* count = nullptr);
  /// Does queued work until this much is done in all.
  void advance_to(std::size_t total);
};
