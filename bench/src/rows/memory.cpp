// Allocation and transfers. Fresh memory costs most when it is first written, so each row writes
// it.
#include <fmt/format.h>

#include <graft/capabilities/blas.hpp>

#include "peers/clblast.hpp"

namespace bench {
namespace {

Runner host_allocation(const graft::Tensor& source) {
  return {timed([=] { source.clone(); }), values_of(source)};
}

Runner vector_allocation(const graft::Tensor& source) {
  const auto copy = [values = source.read<float>()] {
    const std::vector<float> fresh(values.begin(), values.end());
    asm volatile("" ::"r"(fresh.data()) : "memory");
  };
  return {timed(copy), values_of(source)};
}

Runner device_allocation(const graft::Backend& device, const graft::Tensor& tensor) {
  const auto visit = [=] {
    tensor.sync(device);
    device.wait();
    tensor.drop(device);
  };
  return {timed(visit), values_of(tensor)};
}

/// Only a write on the device makes the host's copy stale, so this also scales one element by 1.
Runner round_trip(const graft::Backend& device, const graft::Tensor& tensor) {
  const auto there_and_back = [tensor, first = tensor.slice(0, {0, 1}),
                               scal = device.require<graft::Scal>()] {
    scal(first);
    tensor.update<float>();
  };
  return {timed(there_and_back), values_of(tensor)};
}

}  // namespace

void add_memory_rows(const Context& context, Rows& rows) {
  const auto opencl = context.runtime_on("opencl");
  for (const std::int64_t megabytes : {1, 128}) {
    const auto data = [=] { return random_tensor({megabytes << 18}, 1); };
    rows.push_back({.name = fmt::format("allocate and fill {} MB", megabytes),
                    .graft = {{"Tensor", [=] { return host_allocation(data()); }}},
                    .peers = {{"std::vector", [=] { return vector_allocation(data()); }}}});
    if (!opencl) continue;
    const graft::Backend device = opencl->backend("opencl");
    rows.push_back({.name = fmt::format("allocate and upload {} MB, on opencl", megabytes),
                    .graft = {{"Tensor", [=] { return device_allocation(device, data()); }}},
                    .peers = {{"OpenCL", [=] { return opencl_allocation(*opencl, data()); }}}});
    rows.push_back({.name = fmt::format("sync {} MB there and back, on opencl", megabytes),
                    .graft = {{"Tensor", [=] { return round_trip(device, data()); }}},
                    .peers = {{"OpenCL", [=] { return opencl_round_trip(*opencl, data()); }}}});
  }
}

}  // namespace bench
