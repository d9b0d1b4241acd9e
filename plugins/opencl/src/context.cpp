#include "context.hpp"

#include <graft/plugin/status.hpp>

#include "dialect.hpp"

namespace graft::opencl {
namespace {

cl_context context_on(const Device& device) {
  const cl_context_properties properties[] = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(device.platform), 0};
  cl_int status = CL_SUCCESS;
  cl_context context = clCreateContext(properties, 1, &device.id, nullptr, nullptr, &status);
  if (status == CL_SUCCESS) return context;
  throw plugin::Unavailable("on device \"" + device.name + "\", " +
                            describe(status, "clCreateContext"));
}

/// For a call that only takes memory, drivers use all of these to say that there is too little.
void check_allocation(cl_int status, std::string_view call) {
  if (status == CL_OUT_OF_RESOURCES || status == CL_INVALID_BUFFER_SIZE) {
    throw OutOfMemoryError(describe(status, call));
  }
  check(status, call);
}

}  // namespace

Context::Context(const plugin::Host& services)
    : Backend(services),
      device_(list_and_choose(find_devices(), *this)),
      target_(target_of(device_)),
      context_(context_on(device_)),
      queue_(context_.get(), device_.id),
      compiler_(context_.get(), device_, services),
      pool_({.allocate = [this](std::size_t bytes) { return commit_buffer(bytes); },
             .free = [](void* block) { clReleaseMemObject(static_cast<cl_mem>(block)); },
             .capacity = device_.memory_bytes,
             .largest_block = device_.largest_allocation}),
      blas_(pool_) {}

cl_mem Context::commit_buffer(std::size_t bytes) const {
  cl_int status = CL_SUCCESS;
  OwnedBuffer buffer(clCreateBuffer(context_.get(), CL_MEM_READ_WRITE, bytes, nullptr, &status));
  check_allocation(status, "clCreateBuffer");
  // Drivers put off allocating until first use, when it is too late to give back idle blocks.
  cl_mem memory = buffer.get();
  check_allocation(
      clEnqueueMigrateMemObjects(queue_.get(), 1, &memory, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED,
                                 0, nullptr, nullptr),
      "clEnqueueMigrateMemObjects");
  return buffer.release();
}

void Context::upload(graft_buffer target, const void* source, std::size_t bytes) {
  if (bytes > 0) queue_.upload(target, {static_cast<const std::byte*>(source), bytes});
}

void Context::download(void* target, graft_buffer source, std::size_t bytes) {
  if (bytes > 0) queue_.download({static_cast<std::byte*>(target), bytes}, source);
}

OwnedBuffer Context::constant_buffer(std::span<const std::byte> bytes) const {
  return OwnedBuffer(create("clCreateBuffer", clCreateBuffer, context_.get(),
                            CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes.size(),
                            const_cast<std::byte*>(bytes.data())));
}

}  // namespace graft::opencl
