#include "image/channel_vectors.hpp"

#include "loops/workspace.hpp"

namespace graft::native {
namespace {

/// How many groups there are, and how many channels each has in the source and in the result.
struct Group {
  Index count, terms, width;

  explicit Group(const ConvolutionGeometry& geometry)
      : count(geometry.params.groups),
        terms(geometry.source().shape[1] / geometry.params.groups),
        width(geometry.target().shape[1] / geometry.params.groups) {}

  /// How many fit in one vector, of the source as of the result.
  Index count_in(Index lanes) const { return std::min(lanes / std::max(terms, width), count); }
};

}  // namespace

Spread ChannelVectors::spread_of(const ConvolutionGeometry& geometry, const FloatRoutines& floats) {
  const Group group(geometry);
  const bool fills_vector = geometry.source().shape[1] >= floats.lanes;
  if (group.count_in(floats.lanes) < 2 || !(fills_vector || floats.masks)) return Spread::single;
  return fills_vector && group.terms == 1 && group.width == 1 ? Spread::own : Spread::picked;
}

Index ChannelVectors::channels_together(const ConvolutionGeometry& geometry,
                                        const FloatRoutines& floats) {
  const Group group(geometry);
  const bool is_alone = spread_of(geometry, floats) == Spread::single;
  return (is_alone ? 1 : group.count_in(floats.lanes)) * group.width;
}

ChannelVectors::ChannelVectors(const ConvolutionGeometry& geometry, const Machine& machine)
    : floats_(machine.floats(geometry.w.dtype)),
      copy_(machine.copy_routine(floats_.bytes)),
      spread_(spread_of(geometry, floats_)) {
  list_vectors(geometry);
  list_weights(geometry);
}

void ChannelVectors::list_vectors(const ConvolutionGeometry& geometry) {
  const Group group(geometry);
  const Layout& source = geometry.source();
  const Index lanes = floats_.lanes;
  const Index channels = geometry.target().shape[1];
  const Index size = geometry.w.size() / channels * lanes;
  const auto add = [&](Index from, Index to, Index used, Index first_lane) {
    vectors_.push_back({from * source.strides[1], to, count() * size,
                        static_cast<std::int32_t>(used), static_cast<std::int32_t>(first_lane)});
  };
  if (spread_ == Spread::single) {
    for (Index first = 0; first < channels; first += vectors_.back().count) {
      add(first / group.width * group.terms, first,
          std::min(lanes, group.width - first % group.width), 0);
    }
    return;
  }
  const Index used = group.count_in(lanes) * group.width;
  for (Index lane = 0; lane < used; ++lane) {
    picks_[lane] = static_cast<std::int32_t>(lane / group.width * group.terms);
  }
  for (Index first = 0; first < channels; first += used) {
    // The last load steps back, so that it stays within the pixel.
    const Index wanted = first / group.width * group.terms;
    const Index from = std::min(wanted, std::max<Index>(source.shape[1] - lanes, 0));
    if (spread_ == Spread::own) {
      add(from, from, lanes, 0);
    } else {
      add(from, first, std::min(used, channels - first), wanted - from);
    }
  }
}

void ChannelVectors::list_weights(const ConvolutionGeometry& geometry) {
  const Group group(geometry);
  const Layout& w = geometry.w;
  const bool backward = geometry.pass == Pass::data_gradient;
  for (const SlidingVector& vector : vectors_) {
    used_.push_back(vector.count);
    for (Index lane = 0; lane < floats_.lanes; ++lane) {
      const Index channel = vector.result + std::min<Index>(lane, vector.count - 1);
      lanes_.push_back(backward ? channel / group.width * group.terms * w.strides[0] +
                                      channel % group.width * w.strides[1]
                                : channel * w.strides[0]);
    }
  }
  Layout steps{w.dtype, w.shape.subrange(1, w.rank()), w.strides.subrange(1, w.rank())};
  steps.shape[0] = group.terms;
  steps.strides[0] = w.strides[backward ? 0 : 1];
  for_each_offset(steps, [&](Index offset) { steps_.push_back(offset); });
  if (!backward) return;
  const Index row = w.shape.back();
  for (auto first = steps_.begin(); first != steps_.end(); first += row) {
    std::reverse(first, first + row);
  }
}

void ChannelVectors::pack(Range range, std::byte* packed, const std::byte* w) const {
  floats_.pack({lanes_.data() + range.first * floats_.lanes, used_.data() + range.first,
                range.size(), steps_.data(), std::ssize(steps_), 1, vector_bytes() / floats_.bytes},
               packed + range.first * vector_bytes(), w);
}

void ChannelVectors::unpack(Range range, std::byte* dw, const std::byte* packed) const {
  const Index steps = std::ssize(steps_);
  for (const SlidingVector& vector : vectors(range)) {
    copy_({vector.count, steps, {steps, 1}, {1, floats_.lanes}},
          dw + vector.result * steps * floats_.bytes, packed + vector.weights * floats_.bytes);
  }
}

}  // namespace graft::native
