#include "kernels/copier.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace graft::cuda {
namespace {

// The table travels with the launch, so it is kept to 2 KB.
constexpr std::size_t kMostCopies = 64;
constexpr unsigned kBlockSize = 256;
constexpr std::uint64_t kBlockBytes = std::uint64_t{16} * kBlockSize;

struct Entry {
  std::byte* target;
  const std::byte* source;
  std::uint64_t bytes;
  std::uint64_t first_block;
};

// A block finds its entry by bisection. A thread moves 16 bytes, in one access if it can.
constexpr std::string_view kSource = R"(
typedef unsigned long long u64;
struct Entry { char* target; const char* source; u64 bytes; u64 first_block; };
struct Table { Entry entries[MOST_COPIES]; };

extern "C" __global__ void copy(const __grid_constant__ Table table, int count) {
  int found = 0;
  for (int span = MOST_COPIES / 2; span > 0; span /= 2) {
    if (found + span < count && table.entries[found + span].first_block <= blockIdx.x) found += span;
  }
  const Entry entry = table.entries[found];
  const u64 start = ((blockIdx.x - entry.first_block) * blockDim.x + threadIdx.x) * 16;
  if (start + 16 <= entry.bytes && ((u64)entry.target | (u64)entry.source) % 16 == 0) {
    *(uint4*)(entry.target + start) = *(const uint4*)(entry.source + start);
    return;
  }
  for (u64 i = start; i < start + 16 && i < entry.bytes; ++i) entry.target[i] = entry.source[i];
}
)";

}  // namespace

std::string Copier::source() {
  return fmt::format("#define MOST_COPIES {}{}", kMostCopies, kSource);
}

void Copier::copy(std::span<const graft_copy> copies, cudaStream_t stream) const {
  while (!copies.empty()) {
    Entry table[kMostCopies]{};
    int count = 0;
    std::uint64_t blocks = 0;
    for (const graft_copy& each : copies.first(std::min(copies.size(), kMostCopies))) {
      table[count++] = {address_of(each.target), address_of(each.source), each.bytes, blocks};
      blocks += (each.bytes + kBlockBytes - 1) / kBlockBytes;
    }
    void* parameters[] = {table, &count};
    check(cudaLaunchKernel(kernel_, dim3(blocks), dim3(kBlockSize), parameters, 0, stream),
          "cudaLaunchKernel");
    copies = copies.subspan(count);
  }
}

}  // namespace graft::cuda
