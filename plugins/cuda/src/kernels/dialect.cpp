#include "kernels/dialect.hpp"

namespace graft::cuda {
namespace {

// NVRTC has no headers, so halves are converted in PTX. The arguments travel with the launch, in
// constant memory, and __grid_constant__ lets a kernel point into them without making a copy.
constexpr std::string_view kDialect = R"cuda(
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;
#define KERNEL extern "C" __global__ void __launch_bounds__(GROUP_SIZE)
#define TAKES_ARGUMENTS const __grid_constant__ Arguments given
#define ARGUMENTS (&given)
#define DEVICE static __device__ __forceinline__
#define GLOBAL
#define SHARED __shared__
#define GROUP_ID blockIdx.x
#define LOCAL_ID ((int)threadIdx.x)
#define BARRIER __syncthreads()
#define UNROLL _Pragma("unroll")
#define ALIGNED(bytes) alignas(bytes)
#define high_product __umulhi
#define bits_of_f32 __float_as_uint
#define f32_of_bits __uint_as_float
#define divide_f32 __fdiv_rn
#define sqrt_f32 __fsqrt_rn
DEVICE f32 widen_f16(u16 bits) {
  f32 x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}
DEVICE u16 narrow_f16(f32 x) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}
)cuda";

}  // namespace

kernel_source::Target cuda_target() { return {std::string(kDialect)}; }

}  // namespace graft::cuda
