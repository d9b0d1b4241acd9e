// The test program exports these functions, so the plugin and CLBlast find them before the
// loader's.
#include "driver.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <graft/types/error.hpp>

namespace {

using graft::test::Driver;

Driver* current = nullptr;
Driver honest;  // NOLINT(bugprone-throwing-static-initialization): failing to start fails the test.

Driver& driver() { return current ? *current : honest; }

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

template <class T>
void replace(void* value, T replacement) {
  if (value && replacement != T{}) std::memcpy(value, &replacement, sizeof(T));
}

void replace_text(const std::string& text, void* value, std::size_t* size) {
  if (size) *size = text.size() + 1;
  if (value) std::memcpy(value, text.c_str(), text.size() + 1);
}

}  // namespace

graft::test::Driver::Driver() {
  if (this != &honest) current = this;
}

graft::test::Driver::~Driver() { current = nullptr; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): OpenCL's names are long.
extern "C" {

GRAFT_API cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                                cl_device_id* ids, cl_uint* count) {
  if (driver().lists_no_device) return CL_DEVICE_NOT_FOUND;
  if (driver().device_types.empty()) return REAL(clGetDeviceIDs)(platform, type, room, ids, count);
  cl_platform_id first = nullptr;
  clGetPlatformIDs(1, &first, nullptr);
  if (platform != first) return CL_DEVICE_NOT_FOUND;
  if (count) *count = driver().device_types.size();
  if (!ids) return CL_SUCCESS;
  const cl_int status = REAL(clGetDeviceIDs)(platform, type, 1, ids, nullptr);
  std::fill_n(ids, room, *ids);
  driver().types_read = 0;
  return status;
}

GRAFT_API cl_int clGetDeviceInfo(cl_device_id id, cl_device_info property, std::size_t room,
                                 void* value, std::size_t* size) {
  Driver& now = driver();
  if (property == CL_DEVICE_EXTENSIONS && now.hides_float64) {
    replace_text("cl_khr_icd", value, size);
    return CL_SUCCESS;
  }
  if (property == CL_DRIVER_VERSION && !now.version.empty()) {
    replace_text(now.version, value, size);
    return CL_SUCCESS;
  }
  const cl_int status = REAL(clGetDeviceInfo)(id, property, room, value, size);
  if (property == CL_DEVICE_TYPE && !now.device_types.empty()) {
    replace(value, now.device_types.at(now.types_read++));
  } else if (property == CL_DEVICE_SINGLE_FP_CONFIG && now.hides_rounded_division) {
    replace<cl_device_fp_config>(value, CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST);
  } else if (property == CL_DEVICE_MAX_MEM_ALLOC_SIZE) {
    replace(value, now.largest_allocation);
  } else if (property == CL_DEVICE_MAX_WORK_GROUP_SIZE) {
    replace(value, now.largest_group);
  }
  return status;
}

GRAFT_API cl_program clCreateProgramWithSource(cl_context context, cl_uint count,
                                               const char** texts, const std::size_t* sizes,
                                               cl_int* status) {
  ++driver().compiles;
  const char* spoilt = "#error a spoilt source";
  return REAL(clCreateProgramWithSource)(context, count, driver().spoils_source ? &spoilt : texts,
                                         sizes, status);
}

GRAFT_API cl_program clCreateProgramWithBinary(cl_context context, cl_uint count,
                                               const cl_device_id* ids, const std::size_t* sizes,
                                               const unsigned char** binaries, cl_int* statuses,
                                               cl_int* status) {
  ++driver().loads;
  if (driver().refuses_binaries) return nullptr;
  return REAL(clCreateProgramWithBinary)(context, count, ids, sizes, binaries, statuses, status);
}

GRAFT_API cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, std::size_t bytes,
                                void* source, cl_int* status) {
  ++driver().buffers;
  return REAL(clCreateBuffer)(context, flags, bytes, source, status);
}

GRAFT_API cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count,
                                            const cl_mem* buffers, cl_mem_migration_flags flags,
                                            cl_uint waits, const cl_event* events,
                                            cl_event* event) {
  if (driver().allocation_status != CL_SUCCESS) return driver().allocation_status;
  return REAL(clEnqueueMigrateMemObjects)(queue, count, buffers, flags, waits, events, event);
}

GRAFT_API cl_int clFinish(cl_command_queue queue) {
  ++driver().finishes;
  const cl_int status = REAL(clFinish)(queue);
  return driver().finish_status == CL_SUCCESS ? status : driver().finish_status;
}

GRAFT_API cl_int clGetEventInfo(cl_event event, cl_event_info property, std::size_t room,
                                void* value, std::size_t* size) {
  const cl_int status = REAL(clGetEventInfo)(event, property, room, value, size);
  if (property == CL_EVENT_COMMAND_EXECUTION_STATUS) replace(value, driver().command_status);
  return status;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
