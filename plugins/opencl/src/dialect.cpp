#include "dialect.hpp"

#include <algorithm>
#include <bit>

namespace graft::opencl {
namespace {

// vload_half and vstore_half need no extension.
constexpr std::string_view kDialect = R"(
typedef char i8;
typedef short i16;
typedef int i32;
typedef long i64;
typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef ulong u64;
typedef float f32;
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
#define DEVICE static inline
#define TAKES_ARGUMENTS __global const Arguments* given
#define ARGUMENTS given
#define GLOBAL __global
#define SHARED __local
#define GROUP_ID get_group_id(0)
#define LOCAL_ID ((int)get_local_id(0))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define UNROLL _Pragma("unroll")
#define ALIGNED(bytes) __attribute__((aligned(bytes)))
#define high_product mul_hi
#define bits_of_f32(x) as_uint((f32)(x))
#define f32_of_bits(bits) as_float((u32)(bits))
DEVICE f32 widen_f16(u16 bits) { return vload_half(0, (const half*)&bits); }
DEVICE u16 narrow_f16(f32 x) {
  u16 bits;
  vstore_half_rte(x, 0, (half*)&bits);
  return bits;
}
)";

constexpr std::string_view kFloat64 = R"(
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double f64;
)";

constexpr std::string_view kRoundedDivision = R"(
DEVICE f32 divide_f32(f32 a, f32 b) { return a / b; }
DEVICE f32 sqrt_f32(f32 x) { return sqrt(x); }
)";

// OpenCL allows these 3 ulp of error. A Newton step takes that away, if the remainder is in range.
// Near a tie the step itself may round the wrong way, which another remainder shows.
constexpr std::string_view kRefinedDivision = R"(
DEVICE bool is_in_range(f32 x) { return isfinite(x) && fabs(x) > 0x1p-100f; }
DEVICE f32 divide_f32(f32 a, f32 b) {
  const f32 rough = a / b;
  const f32 remainder = fma(-rough, b, a);
  const f32 finer = rough + remainder / b;
  return is_in_range(a) && fabs(fma(-finer, b, a)) < fabs(remainder) ? finer : rough;
}
DEVICE f32 sqrt_f32(f32 x) {
  const f32 rough = sqrt(x);
  const f32 finer = rough + fma(-rough, rough, x) / (2 * rough);
  const f32 below = nextafter(finer, 0.0f);
  return !is_in_range(x) ? rough : fma(-finer, below, x) <= 0 ? below : finer;
}
)";

}  // namespace

kernel_source::Target target_of(const Device& device) {
  std::string dialect(kDialect);
  if (device.has_float64) dialect += kFloat64;
  dialect += device.rounds_division ? kRoundedDivision : kRefinedDivision;
  const std::size_t group_size = std::min<std::size_t>(kernel_source::Target::kBestGroupSize,
                                                       std::bit_floor(device.largest_group));
  return {dialect, device.name, static_cast<int>(group_size), device.has_float64};
}

std::string build_options(const Device& device) {
  // Some drivers print warnings to the application's stderr.
  const std::string options = "-cl-std=CL1.2 -w";
  return device.rounds_division ? options + " -cl-fp32-correctly-rounded-divide-sqrt" : options;
}

}  // namespace graft::opencl
