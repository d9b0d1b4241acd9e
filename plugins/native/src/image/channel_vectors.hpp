#pragma once

#include "image/geometry.hpp"
#include "machine.hpp"

namespace graft::native {

/// How the sliding method lays a pass's result channels on vectors, and the weights that go with
/// them. A vector holds whole groups, or a part of one. Weights lie as [vector][term][tap][lane],
/// where a term is one of a group's source channels, and taps are in the order of their use.
class ChannelVectors {
 public:
  static Spread spread_of(const ConvolutionGeometry& geometry, const FloatRoutines& floats);
  /// How many of the result's channels share their vectors.
  static Index channels_together(const ConvolutionGeometry& geometry, const FloatRoutines& floats);

  ChannelVectors(const ConvolutionGeometry& geometry, const Machine& machine);

  Spread spread() const { return spread_; }
  Index count() const { return std::ssize(vectors_); }
  std::span<const SlidingVector> vectors(Range range) const {
    return std::span(vectors_).subspan(range.first, range.size());
  }
  const std::int32_t* picks() const { return picks_.data(); }
  Index vector_bytes() const { return std::ssize(steps_) * floats_.lanes * floats_.bytes; }
  Index weight_bytes() const { return count() * vector_bytes(); }

  /// Writes some vectors' part of the packed weights.
  void pack(Range range, std::byte* packed, const std::byte* w) const;
  /// The reverse, for a filter gradient that is dense and row-major.
  void unpack(Range range, std::byte* dw, const std::byte* packed) const;

 private:
  void list_vectors(const ConvolutionGeometry& geometry);
  void list_weights(const ConvolutionGeometry& geometry);

  const FloatRoutines& floats_;
  CopyRoutine copy_;
  Spread spread_;
  std::vector<SlidingVector> vectors_;
  std::array<std::int32_t, kMaxLanes> picks_{};
  /// As for `Panels`.
  std::vector<Index> lanes_, used_, steps_;
};

}  // namespace graft::native
