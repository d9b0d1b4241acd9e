#include "peers/adolc.hpp"

#include <adolc/adolc.h>

#include <utility>

namespace bench {
namespace {

constexpr short kRecordingTag = 1;
constexpr short kReplayingTag = 2;

/// With buffers that hold the whole tape, which ADOL-C would otherwise write to files.
double record(short tag, const Problem& problem, AdolcFunction function, Numbers x, Numbers data) {
  const auto room = static_cast<unsigned>(8 * problem.size * problem.operations + 10'000);
  double value = 0;
  trace_on(tag, tag == kRecordingTag ? 1 : 0, room, room, room, room);
  {
    std::vector<adouble> variables(x.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
      variables[i] <<= x[i];
    }
    function(variables, data) >>= value;
  }
  trace_off();
  return value;
}

/// ADOL-C's work grows with the most variables that it ever had, unless its store is made anew.
void start_afresh(short tag) {
  removeTape(tag, ADOLC_REMOVE_COMPLETELY);
  // Only a change of kind does that. The second kind is the faster, and the first the default.
  static bool changed = false;
  if (std::exchange(changed, true)) setStoreManagerType(ADOLC_LOCATION_BLOCKS);
  setStoreManagerType(ADOLC_LOCATION_SINGLETONS);
}

}  // namespace

Contender adolc_recording(const Problem& problem, AdolcFunction function) {
  const auto work = [=](Numbers x, Numbers data, std::span<double> slopes) {
    const double value = record(kRecordingTag, problem, function, x, data);
    double seed = 1;
    fos_reverse(kRecordingTag, 1, static_cast<int>(x.size()), &seed, slopes.data());
    return value;
  };
  const auto prepare = [](const Buffers& /*buffers*/) { start_afresh(kRecordingTag); };
  return scalar_contender("ADOL-C", problem, {work, true, prepare});
}

Contender adolc_replaying(const Problem& problem, AdolcFunction function) {
  const auto work = [](Numbers x, Numbers /*data*/, std::span<double> slopes) {
    return gradient(kReplayingTag, static_cast<int>(x.size()), x.data(), slopes.data());
  };
  const auto prepare = [=](const Buffers& buffers) {
    start_afresh(kReplayingTag);
    record(kReplayingTag, problem, function, buffers.x, buffers.data);
  };
  return scalar_contender("ADOL-C replaying", problem, {work, true, prepare});
}

}  // namespace bench
