#include <cmath>
#include <graft/io.hpp>
#include <limits>

#include "elements.hpp"

namespace graft::io {
namespace {

// It holds every element of every dtype exactly, on x86-64 and AArch64.
using Exact = long double;
// Going through a block of these takes two loops for each dtype, and not one for each pair.
constexpr std::size_t kBlock = 1024;

template <class T>
constexpr bool kIsHalf = std::is_class_v<T>;

template <class T>
Exact widen(T value) {
  return static_cast<std::conditional_t<kIsHalf<T>, float, T>>(value);
}

/// Of the floats on either side, the one whose last bit is set. Rounding that to a half gives what
/// rounding the value itself would.
float round_to_odd(Exact value) {
  const auto nearest = static_cast<float>(value);
  const bool is_odd = std::bit_cast<std::uint32_t>(nearest) % 2 == 1;
  if (nearest == value || is_odd || !std::isfinite(nearest)) return nearest;
  return std::nextafter(nearest, value > nearest ? HUGE_VALF : -HUGE_VALF);
}

/// The nearest value of `T`, or any value if this is out of its range.
template <class T>
T narrow(Exact value) {
  if constexpr (kIsHalf<T>) {
    return T(round_to_odd(value));
  } else if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    return value >= Limits::min() && value <= Limits::max() ? static_cast<T>(value) : T{};
  } else {
    return static_cast<T>(value);
  }
}

void load(const Tensor& source, std::size_t first, std::span<Exact> values) {
  visit_dtype(source.dtype(), [&]<class T>(std::type_identity<T> /*type*/) {
    std::ranges::transform(source.read<T>().subspan(first, values.size()), values.begin(),
                           widen<T>);
  });
}

template <class T>
void fill(const Tensor& target, const Tensor& source) {
  const bool may_round = is_float(source.dtype()) && is_float(target.dtype());
  const WriteGuard<T> results = target.overwrite<T>();
  std::array<Exact, kBlock> block{};
  for (std::size_t first = 0; first < results.size(); first += kBlock) {
    const std::span values(block.data(), std::min(kBlock, results.size() - first));
    load(source, first, values);
    for (std::size_t i = 0; i < values.size(); ++i) {
      results[first + i] = narrow<T>(values[i]);
      const Exact result = widen(results[first + i]);
      if (result == values[i] || (may_round && !std::isinf(result))) continue;
      throw ShapeError(fmt::format(
          "element {} of {} is {}, which {} cannot hold", first + i, to_string(source.layout()),
          is_float(source.dtype()) ? fmt::to_string(static_cast<double>(values[i]))
                                   : fmt::format("{:.0f}", values[i]),
          name_of(target.dtype())));
    }
  }
}

}  // namespace

Tensor convert(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  Tensor result(dtype, tensor.shape());
  visit_dtype(dtype, [&]<class T>(std::type_identity<T> /*type*/) {
    fill<T>(result, tensor.contiguous());
  });
  return result;
}

}  // namespace graft::io
