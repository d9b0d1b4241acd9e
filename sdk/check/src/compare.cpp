#include "compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "elements.hpp"

namespace graft::check {
namespace {

// The relative error by norm of a transformed convolution: 1e-5 in float32.
constexpr double kTransformEpsilons = 1e-5 / 0x1p-23;

/// One output beside what was expected of it.
struct Comparison {
  Tensor actual;
  Tensor expected;
  const Accuracy& accuracy;
  const Reals& magnitude;
  double relative;  ///< The error allowed for each unit of magnitude.
};

struct Mismatches {
  std::size_t count = 0;
  std::size_t first = 0;
  double allowed = 0;  ///< The error allowed in the first.

  void add(std::size_t element, double allowance) {
    if (count++ > 0) return;
    first = element;
    allowed = allowance;
  }
};

/// Halves are computed in float32.
double arithmetic_epsilon(DType dtype) {
  return FloatFormat::of(is_half(dtype) ? DType::f32 : dtype).epsilon();
}

double roundings_in(const Sample& sample) {
  const Accuracy& accuracy = sample.trial->accuracy;
  const auto terms = static_cast<double>(accuracy.terms);
  return accuracy.roundings + std::max(std::sqrt(terms), sample.is_broadcast ? terms / 2 : 0);
}

double allowance(const Comparison& comparison, std::size_t element, double expected) {
  if (!std::isfinite(expected)) return 0;
  const FloatFormat format = FloatFormat::of(comparison.expected.dtype());
  const Accuracy& accuracy = comparison.accuracy;
  const double size = comparison.magnitude.empty() ? expected : comparison.magnitude[element];
  if (accuracy.ulps == 0 && comparison.relative == 0) return 0;
  const double allowed =
      accuracy.ulps * format.ulp(expected) + comparison.relative * std::abs(size);
  return std::abs(expected) < format.smallest_normal() ? allowed + format.smallest_normal()
                                                       : allowed;
}

bool is_same(double a, double b, bool signed_zeros) {
  if (std::isnan(a)) return std::isnan(b);
  return a == b && (!signed_zeros || std::signbit(a) == std::signbit(b));
}

/// Whether a convolution by transform could have given this.
bool fits_transform(const Reals& actual, const Reals& expected, double epsilon) {
  const bool spreads = !std::ranges::all_of(expected, [](double x) { return std::isfinite(x); });
  // The wider type keeps the squares of huge values finite.
  long double error = 0;
  long double norm = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (spreads && !std::isfinite(actual[i])) continue;
    if (!std::isfinite(expected[i])) return false;
    const long double value = expected[i];
    error += (actual[i] - value) * (actual[i] - value);
    norm += value * value;
  }
  return std::sqrt(error) <= kTransformEpsilons * epsilon * std::sqrt(norm);
}

Mismatches compare_floats(const Comparison& comparison) {
  const Reals actual = reals_of(comparison.actual);
  const Reals expected = reals_of(comparison.expected);
  Mismatches wrong;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (is_same(actual[i], expected[i], comparison.accuracy.signed_zeros)) continue;
    const double allowed = allowance(comparison, i, expected[i]);
    const bool is_close = allowed > 0 && std::abs(actual[i] - expected[i]) <= allowed;
    if (!is_close) wrong.add(i, allowed);
  }
  const bool excused =
      wrong.count > 0 && comparison.accuracy.allows_transform &&
      fits_transform(actual, expected, arithmetic_epsilon(comparison.actual.dtype()));
  return excused ? Mismatches{} : wrong;
}

Mismatches compare(const Comparison& comparison) {
  const std::span<const std::byte> actual = comparison.actual.read_bytes();
  const std::span<const std::byte> expected = comparison.expected.read_bytes();
  if (std::memcmp(actual.data(), expected.data(), actual.size()) == 0) return {};
  if (is_float(comparison.actual.dtype())) return compare_floats(comparison);
  const std::size_t element = size_of(comparison.actual.dtype());
  Mismatches wrong;
  for (std::size_t start = 0; start < actual.size(); start += element) {
    if (std::memcmp(&actual[start], &expected[start], element) != 0) wrong.add(start / element, 0);
  }
  return wrong;
}

/// An element of a contiguous tensor.
std::string text_of(const Tensor& tensor, std::size_t element) {
  return visit_dtype(tensor.dtype(), [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_same_v<T, bool>) {
      // A wrong one may be neither 0 nor 1.
      return fmt::to_string(std::to_integer<int>(tensor.read_bytes()[element]));
    } else if constexpr (std::is_arithmetic_v<T>) {
      return fmt::to_string(+tensor.read<T>()[element]);
    } else {
      return fmt::to_string(static_cast<float>(tensor.read<T>()[element]));
    }
  });
}

bool is_poison(const Tensor& tensor, std::size_t element) {
  const std::size_t size = size_of(tensor.dtype());
  return std::ranges::all_of(tensor.read_bytes().subspan(element * size, size),
                             [&](std::byte byte) { return byte == poison_of(tensor.dtype()); });
}

Dims position_of(std::int64_t element, Shape shape) {
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const std::int64_t extent = shape[axis];
    shape[axis] = element % extent;
    element /= extent;
  }
  return shape;
}

/// Such as " for x = 3", if the capability works element by element.
std::string describe_inputs(const Sample& sample, std::size_t element) {
  if (!sample.trial->capability->in_place) return {};
  std::string text;
  for (std::size_t i = 0; i < sample.trial->roles.size(); ++i) {
    if (!sample.trial->only_reads(i)) continue;
    if (sample.trial->operands[i].shape != sample.trial->operands.back().shape) continue;
    text +=
        fmt::format("{} {} = {}", text.empty() ? " for" : ",", operand_name(sample.trial->roles, i),
                    text_of(sample.input(i).clone(), element));
  }
  return text;
}

std::string describe(const Comparison& comparison, const Mismatches& wrong, const Sample& sample,
                     std::size_t operand) {
  const Tensor& actual = comparison.actual;
  return fmt::format("{}{} is {}{}, but should be {}{}{}; {} of {} elements are wrong",
                     operand_name(sample.trial->roles, operand),
                     to_string(position_of(static_cast<std::int64_t>(wrong.first), actual.shape())),
                     text_of(actual, wrong.first),
                     is_poison(actual, wrong.first)
                         ? " (poison: left unwritten, or read from outside the inputs)"
                         : "",
                     text_of(comparison.expected, wrong.first),
                     wrong.allowed > 0 ? fmt::format(" within {:.2g}", wrong.allowed) : "",
                     describe_inputs(sample, wrong.first), wrong.count, actual.size());
}

}  // namespace

std::string find_fault(const Stage& stage, const Sample& sample, const Answer& answer,
                       double tolerance) {
  for (std::size_t i = 0; i < sample.trial->roles.size(); ++i) {
    if (sample.trial->only_reads(i)) continue;
    const double epsilon = arithmetic_epsilon(answer.operands[i].dtype());
    const Comparison comparison{stage.result(i), answer.operands[i], sample.trial->accuracy,
                                answer.magnitude, roundings_in(sample) * epsilon + tolerance};
    const Mismatches wrong = compare(comparison);
    if (wrong.count > 0) return describe(comparison, wrong, sample, i);
  }
  return stage.damage();
}

}  // namespace graft::check
