#include "libraries/descriptor.hpp"

namespace graft::cuda {

Descriptor::Descriptor(cudnnBackendDescriptorType_t type) {
  cudnnBackendDescriptor_t handle = nullptr;
  check(cudnnBackendCreateDescriptor(type, &handle), "cudnnBackendCreateDescriptor");
  handle_.reset(handle);
}

bool Descriptor::try_to_finalize() const {
  const cudnnStatus_t status = cudnnBackendFinalize(get());
  if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED) return false;
  check(status, "cudnnBackendFinalize");
  return true;
}

void Descriptor::finalize() const { check(cudnnBackendFinalize(get()), "cudnnBackendFinalize"); }

std::int64_t Descriptor::number(cudnnBackendAttributeName_t name) const {
  std::int64_t value = 0;
  read<std::int64_t>(name, {&value, 1});
  return value;
}

std::vector<Descriptor> Descriptor::parts(cudnnBackendAttributeName_t name,
                                          cudnnBackendDescriptorType_t type,
                                          std::size_t most) const {
  // cuDNN fills descriptors that the caller has made.
  std::vector<Descriptor> all;
  std::vector<cudnnBackendDescriptor_t> handles;
  while (all.size() < most) {
    handles.push_back(all.emplace_back(type).get());
  }
  const std::size_t count = most == 0 ? 0 : read(name, std::span(handles));
  while (all.size() > count) {
    all.pop_back();
  }
  return all;
}

}  // namespace graft::cuda
