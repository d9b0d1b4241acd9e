// Packing: gathers an operand of a product into the order in which register tiles read it.
#pragma once

#include "simd/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

/// How many of the first `count` offsets follow one another.
HWY_INLINE Index consecutive(const Index* offsets, Index count) {
  Index run = 1;
  while (run < count && offsets[run] == offsets[0] + run) {
    ++run;
  }
  return run;
}

/// Packs a vector whose lanes lie apart: by transposing where steps are consecutive.
template <class T>
void pack_scattered(const Panels& panels, const Index* lanes, T* target, const T* source) {
  constexpr Index kRun = kBlockLanes<T>;
  const Index pitch = panels.panel_vectors * kLanes<T>;
  const Index step_count = panels.step_count;
  const Index* const steps = panels.steps;
  Index offsets[kLanes<T>];
  std::copy_n(lanes, kLanes<T>, offsets);
  for (Index step = 0; step < step_count;) {
    const T* const from = source + steps[step];
    if (step + kRun <= step_count && consecutive(steps + step, kRun) == kRun) {
      Vector<T> vectors[kRun];
      load_transposed(kFull<T>, from, offsets, vectors);
      GRAFT_UNROLL
      for (const Vector<T> vector : vectors) {
        store(vector, target + step++ * pitch);
      }
    } else {
      GRAFT_UNROLL
      for (Index lane = 0; lane < kLanes<T>; ++lane) {
        target[step * pitch + lane] = from[offsets[lane]];
      }
      ++step;
    }
  }
}

template <class T>
void pack_panels(const Panels& panels, void* target, const void* source) {
  // Vectors that can be loaded are copied a few steps at a time, a batch of them side by side, so
  // that the source is read in as many streams as a prefetcher follows.
  constexpr Index kStreams = 8;
  constexpr Index kBatch = 64;
  struct Loadable {
    const T* from;
    T* to;
    Index count;
  };
  const Index pitch = panels.panel_vectors * kLanes<T>;
  const Index* const steps = panels.steps;

  for (Index first = 0; first < panels.vector_count; first += kBatch) {
    Loadable batch[kBatch];
    Loadable* end = batch;
    for (Index vector = first; vector < std::min(first + kBatch, panels.vector_count); ++vector) {
      const Index* const lanes = panels.lanes + vector * kLanes<T>;
      T* const to = static_cast<T*>(target) + vector / panels.panel_vectors * panels.panel_stride +
                    vector % panels.panel_vectors * kLanes<T>;
      if (const Index count = panels.used[vector]; consecutive(lanes, count) == count) {
        *end++ = {static_cast<const T*>(source) + lanes[0], to, count};
      } else {
        pack_scattered(panels, lanes, to, static_cast<const T*>(source));
      }
    }
    for (Index start = 0; start < panels.step_count; start += kStreams) {
      const Index stop = std::min(start + kStreams, panels.step_count);
      for (const Loadable* next = batch; next != end; ++next) {
        const Loadable vector = *next;
        for (Index step = start; step < stop; ++step) {
          store(load_first(vector.from + steps[step], vector.count), vector.to + step * pitch);
        }
      }
    }
  }
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
