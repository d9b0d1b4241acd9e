// The loops of a kernel, as data. A stream is a named number that is linear in the loops' counters:
// most often the offset of an operand's element, but also a coordinate.
#pragma once

#include <graft/types/dims.hpp>
#include <map>
#include <string>
#include <vector>

namespace graft::kernel_source {

/// A number for each stream. One that is not named has zero.
using Steps = std::map<std::string, std::int64_t>;

/// How each stream moves along the axes of one shape.
using Streams = std::map<std::string, Strides>;

struct Axis {
  std::int64_t extent = 1;
  Steps steps{};

  std::int64_t step(const std::string& stream) const;
  /// How far apart neighbours lie in a stream. Those that do not move it count as farthest.
  std::int64_t distance(const std::string& stream) const;
};

struct Space {
  std::vector<Axis> axes{};
  Steps origin{};  ///< Where each stream starts.

  /// An axis for each of the shape's.
  static Space of(const Shape& shape, const Streams& streams);

  std::int64_t size() const;

  /// Takes an axis out.
  Axis extract(std::size_t axis);

  /// The same points on as few axes as can be, but at least one. The first axis is the fastest and
  /// moves `lead` least, so that neighbouring items touch neighbouring elements of it.
  Space arranged_for(const std::string& lead) const;
};

/// The axes of both, and the sum of their origins.
Space operator*(Space a, const Space& b);

std::vector<std::string> names_of(const Streams& streams);

constexpr std::int64_t divided_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

}  // namespace graft::kernel_source
