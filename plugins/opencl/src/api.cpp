#include "api.hpp"

#include <CL/cl_ext.h>
#include <clblast_c.h>
#include <fmt/core.h>

#include <graft/types/error.hpp>

namespace graft::opencl {
namespace {

struct Code {
  cl_int value;
  std::string_view name;
};

#define GRAFT_CODE(name) {name, #name}

// Those that the calls made here, and CLBlast's, can give.
// clang-format off
constexpr Code kCodes[] = {
    GRAFT_CODE(CL_DEVICE_NOT_FOUND), GRAFT_CODE(CL_DEVICE_NOT_AVAILABLE),
    GRAFT_CODE(CL_COMPILER_NOT_AVAILABLE), GRAFT_CODE(CL_MEM_OBJECT_ALLOCATION_FAILURE),
    GRAFT_CODE(CL_OUT_OF_RESOURCES), GRAFT_CODE(CL_OUT_OF_HOST_MEMORY),
    GRAFT_CODE(CL_BUILD_PROGRAM_FAILURE), GRAFT_CODE(CL_MISALIGNED_SUB_BUFFER_OFFSET),
    GRAFT_CODE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST), GRAFT_CODE(CL_INVALID_VALUE),
    GRAFT_CODE(CL_INVALID_PLATFORM), GRAFT_CODE(CL_INVALID_DEVICE), GRAFT_CODE(CL_INVALID_CONTEXT),
    GRAFT_CODE(CL_INVALID_COMMAND_QUEUE), GRAFT_CODE(CL_INVALID_MEM_OBJECT),
    GRAFT_CODE(CL_INVALID_BINARY), GRAFT_CODE(CL_INVALID_BUILD_OPTIONS),
    GRAFT_CODE(CL_INVALID_PROGRAM), GRAFT_CODE(CL_INVALID_PROGRAM_EXECUTABLE),
    GRAFT_CODE(CL_INVALID_KERNEL_NAME), GRAFT_CODE(CL_INVALID_KERNEL_DEFINITION),
    GRAFT_CODE(CL_INVALID_KERNEL), GRAFT_CODE(CL_INVALID_ARG_INDEX),
    GRAFT_CODE(CL_INVALID_ARG_VALUE), GRAFT_CODE(CL_INVALID_ARG_SIZE),
    GRAFT_CODE(CL_INVALID_KERNEL_ARGS), GRAFT_CODE(CL_INVALID_WORK_GROUP_SIZE),
    GRAFT_CODE(CL_INVALID_WORK_ITEM_SIZE), GRAFT_CODE(CL_INVALID_EVENT),
    GRAFT_CODE(CL_INVALID_OPERATION), GRAFT_CODE(CL_INVALID_BUFFER_SIZE),
    GRAFT_CODE(CL_INVALID_GLOBAL_WORK_SIZE), GRAFT_CODE(CL_PLATFORM_NOT_FOUND_KHR),
    GRAFT_CODE(CLBlastInvalidMatrixA), GRAFT_CODE(CLBlastInvalidMatrixB),
    GRAFT_CODE(CLBlastInvalidMatrixC), GRAFT_CODE(CLBlastInvalidVectorX),
    GRAFT_CODE(CLBlastInvalidVectorY), GRAFT_CODE(CLBlastInvalidDimension),
    GRAFT_CODE(CLBlastInvalidLeadDimA), GRAFT_CODE(CLBlastInvalidLeadDimB),
    GRAFT_CODE(CLBlastInvalidLeadDimC), GRAFT_CODE(CLBlastInsufficientMemoryA),
    GRAFT_CODE(CLBlastInsufficientMemoryB), GRAFT_CODE(CLBlastInsufficientMemoryC),
    GRAFT_CODE(CLBlastInsufficientMemoryX), GRAFT_CODE(CLBlastInsufficientMemoryY),
    GRAFT_CODE(CLBlastInsufficientMemoryTemp), GRAFT_CODE(CLBlastInvalidLocalMemUsage),
    GRAFT_CODE(CLBlastNoDoublePrecision), GRAFT_CODE(CLBlastDatabaseError),
    GRAFT_CODE(CLBlastUnknownError), GRAFT_CODE(CLBlastUnexpectedError),
};
// clang-format on

}  // namespace

std::string describe(cl_int status, std::string_view call) {
  std::string_view name = "the driver's own code";
  for (const Code& code : kCodes) {
    if (code.value == status) name = code.name;
  }
  return fmt::format("{} gave {} ({})", call, name, status);
}

void check(cl_int status, std::string_view call) {
  switch (status) {
    case CL_SUCCESS:
      return;
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_HOST_MEMORY:
      throw OutOfMemoryError(describe(status, call));
    // Our handles are valid, so a driver that disowns them has been reset.
    case CL_DEVICE_NOT_AVAILABLE:
    case CL_INVALID_CONTEXT:
    case CL_INVALID_COMMAND_QUEUE:
      throw DeviceLostError(describe(status, call));
    default:
      throw BackendError(describe(status, call));
  }
}

}  // namespace graft::opencl
