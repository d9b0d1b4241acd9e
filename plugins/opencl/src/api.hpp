// OpenCL's handles and status codes, in C++.
#pragma once

#include <CL/cl.h>

#include <graft/kernel_source/owned.hpp>
#include <string>
#include <string_view>

namespace graft::opencl {

using kernel_source::Owned;

using OwnedContext = Owned<cl_context, clReleaseContext>;
using OwnedQueue = Owned<cl_command_queue, clReleaseCommandQueue>;
using OwnedBuffer = Owned<cl_mem, clReleaseMemObject>;
using OwnedProgram = Owned<cl_program, clReleaseProgram>;
using OwnedKernel = Owned<cl_kernel, clReleaseKernel>;
using OwnedEvent = Owned<cl_event, clReleaseEvent>;

/// Such as "clFinish gave CL_OUT_OF_RESOURCES (-5)". It knows CLBlast's codes too.
std::string describe(cl_int status, std::string_view call);

/// Unless the status is a success, throws OutOfMemoryError, DeviceLostError or BackendError.
void check(cl_int status, std::string_view call);

/// Calls a function whose last parameter gets the status.
template <class Function, class... Arguments>
auto create(std::string_view call, Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto handle = function(arguments..., &status);
  check(status, call);
  return handle;
}

/// Reads a text through one of the clGet...Info functions.
template <class Function, class... Arguments>
std::string text_from(std::string_view call, Function function, Arguments... arguments) {
  std::size_t size = 0;
  check(function(arguments..., 0, nullptr, &size), call);
  std::string text(size + 1, '\0');
  check(function(arguments..., size, text.data(), nullptr), call);
  text.resize(text.find('\0'));
  return text;
}

}  // namespace graft::opencl
