#include "device/staging.hpp"

#include <algorithm>
#include <cstring>

namespace graft::cuda {
namespace {

// A copy of this size takes about 100 us over PCIe, beside which a call's own cost is small.
constexpr std::size_t kHalfBytes = std::size_t{4} << 20;
// The copy engines are fastest from aligned addresses.
constexpr std::size_t kAlignment = 256;

}  // namespace

Staging::Staging(cudaStream_t stream) : stream_(stream) {
  for (Half& half : halves_) {
    half.memory.reset(create("cudaHostAlloc", cudaHostAlloc, kHalfBytes, cudaHostAllocDefault));
    half.finished.reset(
        create("cudaEventCreateWithFlags", cudaEventCreateWithFlags, cudaEventDisableTiming));
  }
}

void Staging::mark(const Half& half) const {
  check(cudaEventRecord(half.finished.get(), stream_), "cudaEventRecord");
}

// An event that was never recorded counts as finished.
void Staging::await(const Half& half) {
  check(cudaEventSynchronize(half.finished.get()), "cudaEventSynchronize");
}

void Staging::upload(std::byte* target, std::span<const std::byte> source) {
  for (std::size_t done = 0; done < source.size();) {
    if (used_ == kHalfBytes) {
      mark(halves_[current_]);
      await(halves_[1 - current_]);
      current_ = 1 - current_;
      used_ = 0;
    }
    const std::size_t bytes = std::min(source.size() - done, kHalfBytes - used_);
    std::byte* staged = halves_[current_].start() + used_;
    std::memcpy(staged, source.data() + done, bytes);
    check(cudaMemcpyAsync(target + done, staged, bytes, cudaMemcpyHostToDevice, stream_),
          "cudaMemcpyAsync");
    used_ += (bytes + kAlignment - 1) / kAlignment * kAlignment;
    done += bytes;
  }
}

void Staging::download(std::span<std::byte> target, const std::byte* source) {
  const auto half_for = [&](std::size_t start) -> Half& { return halves_[start / kHalfBytes % 2]; };
  const auto bytes_at = [&](std::size_t start) {
    return std::min(kHalfBytes, target.size() - start);
  };
  const auto request = [&](std::size_t start) {
    if (start >= target.size()) return;
    check(cudaMemcpyAsync(half_for(start).start(), source + start, bytes_at(start),
                          cudaMemcpyDeviceToHost, stream_),
          "cudaMemcpyAsync");
    mark(half_for(start));
  };
  request(0);
  for (std::size_t start = 0; start < target.size(); start += kHalfBytes) {
    request(start + kHalfBytes);
    await(half_for(start));
    std::memcpy(target.data() + start, half_for(start).start(), bytes_at(start));
  }
}

}  // namespace graft::cuda
