// What the generator needs to know of a device, and what it hands back.
#pragma once

#include <graft/abi/types.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace graft::kernel_source {

/// The device that source is written for.
struct Target {
  /// Fills a multiprocessor's warps or wavefronts, and leaves each item 256 registers or so.
  static constexpr int kBestGroupSize = 256;
  /// A product's tile has this many columns, and an item must find each.
  static constexpr int kSmallestGroupSize = 64;

  /// Text that stands before every kernel. Kernels are written in the C that OpenCL C and CUDA C++
  /// share, with its overloaded math functions, and these names, which the dialect defines:
  ///
  ///     i8 ... i64, u8 ... u64, f32, f64     types; f64 only if the device has it
  ///     KERNEL                               all that stands before an entry point's name
  ///     TAKES_ARGUMENTS, ARGUMENTS           its first parameter, and that as an `Arguments*`
  ///     DEVICE                               marks a function that kernels call
  ///     GLOBAL, SHARED                       mark device memory, and an array of one group
  ///     GROUP_ID, LOCAL_ID                   the group's number, and the item's within it
  ///     BARRIER                              waits for the group and its writes to SHARED
  ///     UNROLL, ALIGNED(bytes)               mark a loop, and a struct after its keyword
  ///     u32 high_product(u32, u32)           the upper half of the product
  ///     u32 bits_of_f32(f32), f32 f32_of_bits(u32)
  ///     f32 widen_f16(u16), u16 narrow_f16(f32)           to nearest, ties to even
  ///     f32 divide_f32(f32, f32), f32 sqrt_f32(f32)       correctly rounded
  ///
  /// It may use GROUP_SIZE.
  std::string dialect;
  std::string device_name{};
  /// Items in each group of every launch: a power of two, within the two limits above.
  int group_size = kBestGroupSize;
  bool has_float64 = true;
};

/// A place in one of a call's buffers.
struct Location {
  static constexpr std::size_t kWorkspace = GRAFT_MAX_OPERANDS;

  std::size_t operand = kWorkspace;
  std::int64_t offset = 0;  ///< In bytes.

  graft_buffer in(const graft_buffer* operands, graft_buffer workspace) const {
    const graft_buffer base = operand == kWorkspace ? workspace : operands[operand];
    return {base.memory, base.offset + static_cast<std::uint64_t>(offset)};
  }
};

/// One run of one entry point, over a one-dimensional grid. Its parameters are `arguments`, in the
/// dialect's way, and then, for each buffer, a pointer and an i64 count of bytes.
struct Launch {
  std::string source;  ///< A whole program. It holds no size, stride or constant of the problem.
  std::string entry;
  std::int64_t groups = 0;
  std::vector<std::byte> arguments{};
  std::vector<Location> buffers{};
};

/// The launches that compute one problem, in order.
struct Plan {
  std::vector<Launch> launches;
  std::size_t workspace_bytes = 0;
};

}  // namespace graft::kernel_source
