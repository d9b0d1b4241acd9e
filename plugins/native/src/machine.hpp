#pragma once

#include <graft/plugin/backend.hpp>
#include <graft/plugin/implements.hpp>

#include "simd/image_routines.hpp"

namespace graft::native {

/// What plans know of the CPU: the routines of its instruction set, its caches and the pool.
class Machine : public plugin::Backend {
 public:
  static constexpr std::array setting_keys{"simd"};

  /// Throws ConfigError if `simd` names no instruction set of this CPU.
  explicit Machine(const plugin::Host& services);

  /// `dtype` is f32 or f64.
  const FloatRoutines& floats(DType dtype) const {
    return dtype == DType::f32 ? routines_->f32 : routines_->f64;
  }
  const ImageFloatRoutines& images(DType dtype) const {
    return dtype == DType::f32 ? routines_->images->f32 : routines_->images->f64;
  }
  const WideLoops& wide_loops() const { return routines_->wide; }
  CopyRoutine copy_routine(Index element_bytes) const;
  const StreamRoutines& streams() const { return *routines_->streams; }
  const IntegerRoutines& integers() const { return routines_->integers(); }

  /// How many tasks work of about this many cycles is worth.
  Index task_count(double cycles) const;

  /// Whether so much data is likely to come from main memory. Others share the last cache.
  bool is_far(Index bytes) const { return bytes > 20 * l2_bytes; }

  Index l1_bytes, l2_bytes;  ///< One core's data caches.

 private:
  const Routines* routines_;
};

/// Whether native does arithmetic in this dtype, beyond what a Map program does.
constexpr bool is_computable(DType dtype) { return dtype == DType::f32 || dtype == DType::f64; }

inline plugin::Support support_for(DType dtype) {
  if (is_computable(dtype)) return {.accepted = true};
  return {.reason = "needs float32 or float64"};
}

}  // namespace graft::native
