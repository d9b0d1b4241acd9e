#include "device.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstdio>

namespace graft::test {
namespace {

// No host has memory here.
constexpr std::uint64_t kFirstAddress = std::uint64_t{1} << 62;
// Each block has a range of its own, whose number is in the upper bits of its addresses.
constexpr int kBlockBits = 36;

std::vector<std::vector<std::byte>>& blocks() {
  static auto* all = new std::vector<std::vector<std::byte>>;
  return *all;
}

}  // namespace

// It is never destroyed, so that it outlives any runtime.
Simulation& simulation() {
  static auto* only = new Simulation;
  return *only;
}

int& current_device() {
  thread_local int device = -1;
  return device;
}

void expect(bool condition, const char* rule) {
  if (condition) return;
  fmt::print(stderr, "simulated CUDA: {}\n", rule);
  throw Refusal{cudaErrorInvalidValue};
}

void expect_context() { expect(current_device() >= 0, "the thread needs a context"); }

cudaError_t entered(const std::function<void()>& body) {
  static std::recursive_mutex mutex;
  const std::lock_guard lock(mutex);
  try {
    if (simulation().fault == cudaSuccess) body();
  } catch (const Refusal& refusal) {
    return refusal.status;
  } catch (const std::exception& error) {
    fmt::print(stderr, "simulated CUDA: {}\n", error.what());
    simulation().fault = cudaErrorIllegalAddress;
  }
  return simulation().fault;
}

void* allocate_block(std::size_t bytes) {
  if (bytes > simulation().free_bytes) throw Refusal{cudaErrorMemoryAllocation};
  simulation().free_bytes -= bytes;
  ++simulation().allocations;
  blocks().emplace_back(bytes, std::byte{0xff});
  return std::bit_cast<void*>(kFirstAddress + ((blocks().size() - 1) << kBlockBits));
}

void free_block(void* block) {
  auto& bytes = blocks().at((std::bit_cast<std::uint64_t>(block) - kFirstAddress) >> kBlockBits);
  simulation().free_bytes += bytes.size();
  bytes = std::vector<std::byte>();
}

std::byte* view_of(std::uint64_t address, std::size_t bytes) {
  const std::uint64_t number = (address - kFirstAddress) >> kBlockBits;
  const std::uint64_t offset = address & ((std::uint64_t{1} << kBlockBits) - 1);
  if (number >= blocks().size() || offset + bytes > blocks()[number].size()) {
    throw Error("an access lies outside the device's memory");
  }
  return blocks()[number].data() + offset;
}

}  // namespace graft::test

void CUstream_st::enqueue(graft::test::Work work, std::atomic<int>* count) {
  graft::test::expect(device == graft::test::current_device(), "the stream is another context's");
  if (captured) {
    captured->push_back(std::move(work));
    return;
  }
  pending.push_back(std::move(work));
  if (count) ++*count;
}

void CUstream_st::advance_to(std::size_t total) {
  graft::test::expect(!captured, "a stream cannot be waited for while it captures");
  for (; done < total; ++done) {
    const graft::test::Work work = std::move(pending.front());
    pending.pop_front();
    work();
  }
}
