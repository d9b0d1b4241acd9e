#include "image/regions.hpp"

#include <map>

namespace graft::native {

Region Region::of_channels(const ConvolutionGeometry& geometry, Step strides) {
  Region region{{Place{}}, {}};
  for (Index channel = 0; channel < geometry.source().shape[1]; ++channel) {
    region.steps.push_back({channel * strides.a, channel * strides.b});
  }
  return region;
}

std::vector<Region> Region::along(const ConvolutionGeometry& geometry, std::size_t axis,
                                  const Offsets& strides) {
  std::map<std::vector<Index>, Region> by_taps;
  for (Index position = 0; position < geometry.target().shape[axis]; ++position) {
    std::vector<Index> taps;
    std::vector<Step> steps;
    Index first = 0;
    for (Index tap = 0; tap < geometry.w.shape[axis]; ++tap) {
      const std::optional<Index> source = geometry.source_position(axis, position, tap);
      if (!source) continue;
      if (taps.empty()) first = *source;
      taps.push_back(tap);
      steps.push_back({(*source - first) * strides[kA], tap * strides[kB]});
    }
    Region& region = by_taps[taps];
    region.steps = std::move(steps);
    region.pixels.push_back({first * strides[kA], 0, position * strides[kC], 0, 0});
  }
  std::vector<Region> regions;
  regions.reserve(by_taps.size());
  for (auto& [taps, region] : by_taps) {
    regions.push_back(std::move(region));
  }
  return regions;
}

Region Region::combined_with(const Region& inner) const {
  Region both;
  for (const Place& first : pixels) {
    for (const Place& second : inner.pixels) {
      both.pixels.push_back({first.a + second.a, 0, first.c + second.c, 0, 0});
    }
  }
  for (const Step& first : steps) {
    for (const Step& second : inner.steps) {
      both.steps.push_back({first.a + second.a, first.b + second.b});
    }
  }
  return both;
}

}  // namespace graft::native
