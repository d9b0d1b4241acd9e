// Compiled once for each instruction set, beside simd/target.cpp, whose table points at this.
#include "simd/integer_tile.hpp"

#if HWY_ARCH_X86
#include <cpuid.h>
#endif

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

namespace {

using Sums = Vector<std::int32_t>;
constexpr Index kWidth = kLanes<std::int32_t>;
constexpr Index kVectors = kRegisters / 8;

#if HWY_TARGET == HWY_SCALAR
struct Widening {
  static constexpr Index kRows = 1;

  static Sums of_a(Sums quads) { return quads; }
  static Sums of_b(Sums quads) { return quads; }
  static void add(Sums& sums, Sums a, Sums b) {
    for (int shift = 0; shift < 32; shift += 8) {
      const auto unsigned_byte = static_cast<std::uint8_t>(GetLane(a) >> shift);
      sums = Add(
          sums, splat<std::int32_t>(unsigned_byte * static_cast<std::int8_t>(GetLane(b) >> shift)));
    }
  }
};
#else
/// Multiplies in 16 bits, which hold any product of two bytes. That takes as many instructions as
/// float32 would.
struct Widening {
  using Shorts = Vector<std::int16_t>;
  struct Pairs {
    Shorts even, odd;
  };
  static constexpr Index kRows = 4;  // Each vector of b takes two registers.

  static HWY_INLINE Pairs of_a(Sums quads) {
    const auto bits = BitCast(kFull<std::uint16_t>, quads);
    return {BitCast(kFull<std::int16_t>, And(bits, splat<std::uint16_t>(255))),
            BitCast(kFull<std::int16_t>, ShiftRight<8>(bits))};
  }
  static HWY_INLINE Pairs of_b(Sums quads) {
    const Shorts bits = BitCast(kFull<std::int16_t>, quads);
    return {ShiftRight<8>(ShiftLeft<8>(bits)), ShiftRight<8>(bits)};
  }
  static HWY_INLINE void add(Sums& sums, Pairs a, Pairs b) {
    add_neighbours(sums, a.even, b.even);
    add_neighbours(sums, a.odd, b.odd);
  }

 private:
  static HWY_INLINE void add_neighbours(Sums& sums, Shorts a, Shorts b) {
#if HWY_ARCH_X86
    Sums unused = sums;
    sums = ReorderWidenMulAccumulate(kFull<std::int32_t>, a, b, sums, unused);
#else
    sums.raw = vpadalq_s16(sums.raw, Mul(a, b).raw);
#endif
  }
};
#endif

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
/// One instruction, which only some CPUs of each target have, and Highway 1.0 has no name for.
struct Vnni {
  static constexpr Index kRows = kMaxIntegerRows;

  /// Older compilers' __builtin_cpu_supports has no name for AVX2's either.
  static bool exists() {
    constexpr bool kIsAvx2 = HWY_TARGET == HWY_AVX2;
    unsigned eax = 0;
    unsigned ecx = 0;
    unsigned unused = 0;
    __get_cpuid_count(7, kIsAvx2 ? 1 : 0, &eax, &unused, &ecx, &unused);
    return (kIsAvx2 ? eax & bit_AVXVNNI : ecx & bit_AVX512VNNI) != 0;
  }
  static HWY_INLINE Sums of_a(Sums quads) { return quads; }
  static HWY_INLINE Sums of_b(Sums quads) { return quads; }
  static HWY_INLINE void add(Sums& sums, Sums a, Sums b) {
    // GCC keeps a struct in memory if an asm names its member.
    auto total = sums.raw;
    const auto left = a.raw;
    const auto right = b.raw;
#if HWY_TARGET == HWY_AVX2
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(total) : "x"(left), "x"(right));
#else
    asm("vpdpbusd %2, %1, %0" : "+v"(total) : "v"(left), "v"(right));
#endif
    sums.raw = total;
  }
};
#endif

template <class Method, Index kRows, Index kColumns>
HWY_INLINE void multiply_vectors(const IntegerTile& given) {
  const IntegerTile tile = given;
  Sums sums[kRows][kColumns];
  GRAFT_UNROLL
  for (Index row = 0; row < kRows; ++row) {
    GRAFT_UNROLL
    for (Index v = 0; v < kColumns; ++v) {
      sums[row][v] = Zero(kFull<std::int32_t>);
    }
  }
  const auto* panel = reinterpret_cast<const std::int32_t*>(tile.panel);
  for (Index term = 0; term < tile.depth; term += kQuad, panel += kVectors * kWidth) {
    __builtin_prefetch(tile.ahead + term * std::min<Index>(64 / kQuad, kVectors * kWidth), 0, 2);
    const std::uint8_t* const a = tile.a + std::min(term, tile.depth - kQuad);
    Sums b[kColumns];
    GRAFT_UNROLL
    for (Index v = 0; v < kColumns; ++v) {
      b[v] = load(panel + v * kWidth);
    }
    GRAFT_UNROLL
    for (Index row = 0; row < kRows; ++row) {
      std::int32_t quad = 0;
      std::memcpy(&quad, a + row * tile.depth, kQuad);
      GRAFT_UNROLL
      for (Index v = 0; v < kColumns; ++v) {
        Method::add(sums[row][v], Method::of_a(splat(quad)), Method::of_b(b[v]));
      }
    }
  }
  GRAFT_UNROLL
  for (Index row = 0; row < kRows; ++row) {
    GRAFT_UNROLL
    for (Index v = 0; v < kColumns; ++v) {
      const Index left = tile.columns - v * kWidth;
      if (left > 0) store_first(sums[row][v], tile.c + row * tile.c_stride + v * kWidth, left);
    }
  }
}

template <class Method, Index kRows>
void multiply(const IntegerTile& tile) {
  tile.columns <= kWidth ? multiply_vectors<Method, kRows, 1>(tile)
                         : multiply_vectors<Method, kRows, kVectors>(tile);
}

/// The compiler vectorises this.
void interleave(std::uint32_t* HWY_RESTRICT quads, const std::uint8_t* HWY_RESTRICT first_row,
                Index row_stride, Index columns) {
  for (Index column = 0; column < columns; ++column) {
    std::uint32_t quad = 0;
    for (Index row = 0; row < kQuad; ++row) {
      quad |= std::uint32_t{first_row[row * row_stride + column]} << (8 * row);
    }
    quads[column] = quad;
  }
}

template <class Method, Index... kRow>
constexpr IntegerRoutines routines_of(std::integer_sequence<Index, kRow...> /*rows*/) {
  return {kVectors * kWidth, interleave, Method::kRows, {multiply<Method, kRow + 1>...}};
}

template <class Method>
constexpr IntegerRoutines kRoutinesOf =
    routines_of<Method>(std::make_integer_sequence<Index, Method::kRows>());

}  // namespace

const IntegerRoutines& integer_routines() {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  static const bool has_vnni = Vnni::exists();
  if (has_vnni) return kRoutinesOf<Vnni>;
#endif
  return kRoutinesOf<Widening>;
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
