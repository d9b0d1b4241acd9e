#pragma once

#include <graft/graph/collectives.hpp>

namespace graft::nn::detail {

/// The examples of a batch that one process works on. If none falls to it, it works on another's
/// with no weight, so that every process runs the same steps and none meets an empty mean.
struct Shard {
  std::int64_t first = 0;
  std::int64_t count = 1;
  std::int64_t total = 1;
  double share = 1;     ///< Its weight in a mean over the whole batch.
  bool shared = false;  ///< Whether there are other processes.

  /// Throws unless the batch has an example.
  static Shard of(const Array& batch, const Group& group);

  /// This process's rows of the whole batch.
  Array cut(const Array& whole) const;
  /// The whole batch, from each process's rows.
  Array gather(const Array& rows) const;
  /// The mean over the whole batch, from each process's mean over its rows.
  Array average(const Array& mean) const;
};

}  // namespace graft::nn::detail
