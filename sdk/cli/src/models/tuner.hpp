#pragma once

#include "models/routing_file.hpp"
#include "models/workload.hpp"

namespace graft::cli {

/// One routing's result, beside that of the best at the time, measured in turns with it.
struct Measurement {
  Routing routing;
  double seconds = 0;
  double best_seconds = 0;
  bool adopted = false;
  std::string refusal{};  ///< Why it could not be timed.
};

struct Tuning {
  Routing best;
  double best_seconds = 0;
  std::vector<Measurement> measurements;  ///< The config's own routing first.
};

std::string to_string(const Measurement& measurement);

/// Starts from the config's routing, and changes one thing at a time: which of the `candidates`
/// comes first, and then which comes first for each capability that the model uses. A change stays
/// only if it gives the same outputs and is faster beyond noise. Reports progress on stderr.
Tuning tune_routing(const Config& config, const std::vector<std::string>& candidates,
                    const Workload& workload);

}  // namespace graft::cli
