// Products whose rows are so short, in a and in c, that a vector holds several.
#pragma once

#include "simd/tile.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

/// Does what outer tiles would do for the rows, and rounds as they do. A permutation gives each
/// lane its row's element of a.
template <class T>
void multiply_narrow(const Strip& strip, const NarrowRows& job) {
  using Pick = hwy::MakeSigned<T>;
  const auto [rows, width, pitch] = job;
  const Index depth = strip.step_count;
  const Index at_once = kLanes<T> / std::max(width, pitch);
  // Lanes past the last whole row repeat it.
  const auto picks = [&](auto pick) HWY_ATTR {
    Pick lanes[kLanes<T>];
    for (Index lane = 0, row = 0, column = 0; lane < kLanes<T>; ++lane) {
      lanes[lane] = static_cast<Pick>(pick(std::min(row, at_once - 1), column));
      if (++column < width) continue;
      column = 0;
      ++row;
    }
    return load(lanes);
  };
  const auto spread = [](Vector<T> vector, Vector<Pick> lanes) HWY_ATTR {
    return TableLookupLanes(vector, IndicesFromVec(kFull<T>, lanes));
  };
  const Vector<Pick> row_of = picks([](Index row, Index /*column*/) { return row; });
  const Vector<Pick> column_of = picks([](Index /*row*/, Index column) { return column; });
  const Vector<Pick> start_of = picks([&](Index row, Index /*column*/) { return row * job.pitch; });

  Vector<T> b[kMaxLanes / 2];
  Vector<Pick> element_of[kMaxLanes / 2];
  for (Index step = 0; step < depth; ++step) {
    b[step] = spread(load(static_cast<const T*>(strip.b) + strip.steps[step].b), column_of);
    element_of[step] = Add(start_of, splat(static_cast<Pick>(step)));
  }
  const auto terms = Terms<T>::of(strip);
  const Vector<T> bias =
      terms.column_bias ? spread(load_first(terms.column_bias, width), column_of) : splat<T>(0);
  const Vector<T> alpha = splat(static_cast<T>(strip.alpha));
  const Vector<T> beta = splat(static_cast<T>(strip.beta));
  const bool reads_c = strip.beta != 0;
  // Spare lanes may fall on the next rows, unless those are still to be read.
  const Index most_stored = reads_c || terms.residual ? at_once * width : kLanes<T>;
  const T* const a = static_cast<const T*>(strip.a);
  T* const c = static_cast<T*>(strip.c);
  for (Index row = 0; row < rows; row += at_once) {
    const Vector<T> elements = load_first(a + row * pitch, (rows - row - 1) * pitch + depth);
    Vector<T> sum = splat<T>(0);
    for (Index step = 0; step < depth; ++step) {
      sum = MulAdd(spread(elements, element_of[step]), b[step], sum);
    }
    const Index first = row * width;
    const Index left = (rows - row) * width;
    sum = Mul(alpha, sum);
    if (reads_c) sum = MulAdd(beta, load_first(c + first, left), sum);
    if (terms.row_bias)
      sum = Add(sum, spread(load_first(terms.row_bias + row, rows - row), row_of));
    if (terms.column_bias) sum = Add(sum, bias);
    if (terms.residual) sum = Add(sum, load_first(terms.residual + first, left));
    store_first(terms.clamp(sum), c + first, std::min(left, most_stored));
  }
}

template <class T>
constexpr auto narrow_routine() -> decltype(FloatRoutines::multiply_narrow) {
  if constexpr (kLanes<T> >= 8) return multiply_narrow<T>;
  return nullptr;
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
