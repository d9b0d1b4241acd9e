// The suite's own trials. A new capability needs a generator, and its name in kGenerators.
#pragma once

#include <graft/check/trials.hpp>
#include <limits>

namespace graft::check {

void add_activation_trials(Trials& trials);
void add_softmax_trials(Trials& trials);
void add_gemm_trials(Trials& trials);
void add_integer_gemm_trials(Trials& trials);
void add_convolution_trials(Trials& trials);
void add_pool_trials(Trials& trials);
void add_map_trials(Trials& trials);
void add_random_map_trials(Trials& trials);
void add_reduce_trials(Trials& trials);
void add_blas_trials(Trials& trials);
void add_window_trials(Trials& trials);
void add_lrn_trials(Trials& trials);
void add_scan_trials(Trials& trials);
void add_indexing_trials(Trials& trials);
void add_sorting_trials(Trials& trials);
void add_collective_trials(Trials& trials);
void add_fused_trials(Trials& trials);
void add_recurrence_trials(Trials& trials);

inline constexpr void (*kGenerators[])(Trials&) = {
    add_activation_trials, add_softmax_trials,     add_gemm_trials,       add_convolution_trials,
    add_pool_trials,       add_map_trials,         add_random_map_trials, add_reduce_trials,
    add_collective_trials, add_blas_trials,        add_window_trials,     add_lrn_trials,
    add_scan_trials,       add_indexing_trials,    add_sorting_trials,    add_fused_trials,
    add_recurrence_trials, add_integer_gemm_trials};

inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

inline constexpr DType kFloats[] = {DType::f32, DType::f64};
inline constexpr DType kHalves[] = {DType::f16, DType::bf16};
/// The dtypes that a Map computes in.
inline constexpr DType kComputed[] = {DType::f32, DType::f64, DType::boolean, DType::i8,
                                      DType::i16, DType::i32, DType::i64,     DType::u8,
                                      DType::u16, DType::u32, DType::u64};

/// The error allowed in exp, log, tanh and sigmoid.
inline constexpr double kElementaryUlps = opcode_info(Opcode::exp).ulps;

/// Such as "2x3".
inline std::string label_of(const Shape& shape) {
  std::string text;
  for (const std::int64_t extent : shape) {
    text.append(text.empty() ? "" : "x").append(std::to_string(extent));
  }
  return text.empty() ? "scalar" : text;
}

/// Such as "float32/2x3".
inline std::string label_of(DType dtype, std::string_view rest) {
  return std::string(name_of(dtype)).append("/").append(rest);
}

/// A shape worth trying, and how thoroughly.
struct Sized {
  Shape shape;
  unsigned coverage;
};

/// For any operation that works element by element.
inline std::vector<Sized> elementwise_sizes() {
  // The last is large enough for a backend to split it among threads.
  return {{{}, kDense},
          {{67}, kEverything},
          {{64, 32}, kDense | kLayouts},
          {{3, 5, 7, 11}, kEverything},
          {{2, 1, 3, 2, 1, 2, 3, 2}, kDense | kViews},
          {{257, 521}, kDense}};
}

/// Each length up to that of two vectors of 16 floats, and those around longer unrolled loops.
inline std::vector<std::int64_t> tail_lengths() {
  std::vector<std::int64_t> lengths{47, 48, 49, 63, 64, 65, 127, 128, 129, 255, 256, 257};
  for (std::int64_t length = 33; length >= 1; --length) {
    lengths.insert(lengths.begin(), length);
  }
  return lengths;
}

/// Arguments for an elementary function.
struct Sweep {
  std::string_view name;
  Values values;
  std::int64_t count;
  bool is_exact = false;
  std::optional<Values> second{};  ///< For a second argument that is unlike the first.
};

inline std::vector<Sweep> elementary_sweeps() {
  return {{"limits", Values::among({0.0, -0.0, kInfinity, -kInfinity, kNan}), 259, true},
          {"edges", Values::edges(), 4099},
          {"near_zero", Values::uniform(-2, 2), 4099},
          {"moderate", Values::uniform(-20, 20), 4099},
          {"to_float32_overflow", Values::uniform(-110, 110), 4099},
          {"to_float64_overflow", Values::uniform(-760, 760), 4099}};
}

}  // namespace graft::check
