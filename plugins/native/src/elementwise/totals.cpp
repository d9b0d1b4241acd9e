#include "elementwise/totals.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

namespace graft::native {
namespace {

/// A sum or a product: of floats in float64, and of integers in 64 bits, which wrap alike.
template <class T, class Operation, int kIdentity>
struct Arithmetic {
  using Total = std::conditional_t<std::is_floating_point_v<T>, double, std::uint64_t>;
  static Total start() { return kIdentity; }
  static Total of(T value, Index /*position*/) { return static_cast<Total>(value); }
  static Total merged(Total total, Total later) { return Operation()(total, later); }
  static T result(Total total) { return static_cast<T>(total); }
};

template <class T, class Better>
struct Extreme {
  using Total = T;
  using Limits = std::numeric_limits<T>;

  static bool beats(T later, T best) {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(later)) return !std::isnan(best);
    }
    return Better()(later, best);
  }

  static Total start() {
    const T highest = Limits::has_infinity ? Limits::infinity() : Limits::max();
    const T lowest = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    return Better()(lowest, highest) ? highest : lowest;
  }
  static Total of(T value, Index /*position*/) { return value; }
  static Total merged(Total total, Total later) { return beats(later, total) ? later : total; }
  static T result(Total total) { return total; }
};

/// If nothing beats the start, all elements equal it, and the first is the answer.
template <class T, class Better>
struct PositionOfExtreme {
  using Total = Best<T>;
  static Total start() { return {Extreme<T, Better>::start(), 0}; }
  static Total of(T value, Index position) { return {value, position}; }
  static Total merged(Total total, Total later) {
    return Extreme<T, Better>::beats(later.value, total.value) ? later : total;
  }
  static Index result(Total total) { return total.position; }
};

template <class T, class Rule>
struct PlainTotals {
  using Total = typename Rule::Total;

  static void start(void* totals, Index count) {
    std::fill_n(static_cast<Total*>(totals), count, Rule::start());
  }

  static void each_row(void* totals, const FoldBlock& block) {
    const auto [values, rows, width, pitch, position] = block;
    const T* next = static_cast<const T*>(values);
    for (Total& stored : std::span(static_cast<Total*>(totals), rows)) {
      Total total = stored;
      for (Index i = 0; i < width; ++i) {
        total = Rule::merged(total, Rule::of(next[i], position + i));
      }
      stored = total;
      next += pitch;
    }
  }

  static void each_column(void* totals, const FoldBlock& block) {
    const auto [values, rows, width, pitch, position] = block;
    for (Index row = 0; row < rows; ++row) {
      const T* next = static_cast<const T*>(values) + row * pitch;
      for (Total& total : std::span(static_cast<Total*>(totals), width)) {
        total = Rule::merged(total, Rule::of(*next++, position + row));
      }
    }
  }

  static void merge(void* totals, const void* later, Index count) {
    const auto* next = static_cast<const Total*>(later);
    for (Total& total : std::span(static_cast<Total*>(totals), count)) {
      total = Rule::merged(total, *next++);
    }
  }

  static void finish(void* results, const void* totals, Index count) {
    using Result = decltype(Rule::result(Rule::start()));
    std::ranges::transform(std::span(static_cast<const Total*>(totals), count),
                           static_cast<Result*>(results), Rule::result);
  }

  static constexpr Totals kTable{sizeof(Total), start, {each_row, each_column}, merge, finish};
};

template <class T>
Totals plain_totals(Reduction reduction) {
  // clang-format off
  switch (reduction) {
    case Reduction::sum: return PlainTotals<T, Arithmetic<T, std::plus<>, 0>>::kTable;
    case Reduction::product: return PlainTotals<T, Arithmetic<T, std::multiplies<>, 1>>::kTable;
    case Reduction::min: return PlainTotals<T, Extreme<T, std::less<>>>::kTable;
    case Reduction::max: return PlainTotals<T, Extreme<T, std::greater<>>>::kTable;
    case Reduction::argmin: return PlainTotals<T, PositionOfExtreme<T, std::less<>>>::kTable;
    case Reduction::argmax: return PlainTotals<T, PositionOfExtreme<T, std::greater<>>>::kTable;
  }
  // clang-format on
  throw ShapeError("unknown reduction");
}

}  // namespace

Totals totals_for(Reduction reduction, DType dtype, const Machine& machine) {
  // A bool is a byte that holds 0 or 1.
  Totals totals = visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    constexpr bool kIsNumber = std::is_arithmetic_v<T> && !std::is_same_v<T, bool>;
    return plain_totals<std::conditional_t<kIsNumber, T, std::uint8_t>>(reduction);
  });
  if (is_float(dtype)) {
    const RowRoutines& rows = *machine.floats(dtype).row_loops;
    if (reduction == Reduction::sum) totals.fold = rows.sum;
    if (reduction == Reduction::min) totals.fold = rows.min;
    if (reduction == Reduction::max) totals.fold = rows.max;
    if (reduction == Reduction::argmin) totals.fold = rows.argmin;
    if (reduction == Reduction::argmax) totals.fold = rows.argmax;
  }
  return totals;
}

}  // namespace graft::native
