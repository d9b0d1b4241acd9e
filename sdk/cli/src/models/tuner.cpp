#include "models/tuner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "models/distance.hpp"

namespace graft::cli {
namespace {

// A change must win nearly every round, and by a margin that drift does not explain.
constexpr int kRounds = 9;
constexpr int kRoundsToWin = 8;
constexpr double kMargin = 1.03;
// One that is this much slower in its first rounds gets no more.
constexpr double kHopeless = 2;
// Long enough for the other runtime's threads to stop spinning.
constexpr double kRoundSeconds = 0.02;
// Well above rounding, and far below any fault that matters.
constexpr double kTolerance = 1e-3;

std::string name_in(const std::string& entry) { return entry.substr(0, entry.find('?')); }

/// The list with this entry at its front, and nowhere else.
std::vector<std::string> led_by(const std::string& entry, std::vector<std::string> list) {
  std::erase_if(list, [&](const std::string& other) { return name_in(other) == name_in(entry); });
  list.insert(list.begin(), entry);
  return list;
}

double time_round(Trial& trial) {
  std::vector<double> seconds;
  for (const double end = now() + kRoundSeconds; seconds.empty() || now() < end;) {
    seconds.push_back(trial.run());
  }
  return median(seconds);
}

/// Two routings with the same placement are the same program.
std::string placement_of(const Program& program) {
  std::string text;
  for (const StepInfo& step : program.steps()) {
    text += fmt::format("{}@{} ", step.capability, step.backend);
  }
  return text;
}

class Tuner {
 public:
  Tuner(const Config& config, const Workload& workload)
      : config_(config),
        workload_(workload),
        tuning_{{config.backends, config.routes, config.lower}, 0, {}},
        best_(Runtime(config), workload),
        expected_(best_.outputs()),
        tried_{placement_of(best_.call().program)} {
    tuning_.best_seconds = median({time_round(best_), time_round(best_), time_round(best_)});
    note({tuning_.best, tuning_.best_seconds});
  }

  Tuning run(const std::vector<std::string>& candidates) && {
    const Routing plain = without_measured_routes();
    for (const std::string& entry : candidates) {
      consider({led_by(entry, plain.backends), plain.routes, plain.lower});
    }
    for (const std::string& capability : families_used()) {
      for (const std::string& entry : candidates) {
        consider(routed(capability, entry));
      }
    }
    // Lowering is how a backend that has only Gemm gets convolutions.
    if (families_used().contains("convolution") && candidates.size() > 1) {
      for (const std::string& entry : candidates) {
        Routing routing = routed("gemm", entry);
        routing.lower = led_by("convolution", routing.lower);
        consider(routing);
      }
    }
    return std::move(tuning_);
  }

 private:
  /// What the user has set for capabilities that the model does not use is not ours to change.
  Routing without_measured_routes() const {
    Routing routing = tuning_.best;
    for (const std::string& family : families_used()) {
      routing.routes.erase(family);
    }
    for (const StepInfo& step : best_.call().program.steps()) {
      routing.routes.erase(step.capability);
    }
    return routing;
  }

  Routing routed(const std::string& capability, const std::string& entry) const {
    Routing routing = tuning_.best;
    routing.routes[capability] = led_by(entry, routing.backends);
    if (routing.routes[capability] == routing.backends) routing.routes.erase(capability);
    return routing;
  }

  /// As routes name them: a fused form follows its plain one.
  std::set<std::string> families_used() const {
    std::set<std::string> names;
    for (const StepInfo& step : best_.call().program.steps()) {
      const auto known = std::ranges::find(catalogue(), step.capability, &CapabilityInfo::name);
      if (known != catalogue().end())
        names.emplace(known->family.empty() ? known->name : known->family);
    }
    return names;
  }

  void note(Measurement measurement) {
    fmt::print(stderr, "{}\n", to_string(measurement));
    tuning_.measurements.push_back(std::move(measurement));
  }

  void consider(const Routing& routing) {
    if (routing == tuning_.best) return;
    Config config = config_;
    config.backends = routing.backends;
    config.routes = routing.routes;
    config.lower = routing.lower;
    try {
      Trial trial(Runtime(config), workload_);
      if (!tried_.insert(placement_of(trial.call().program)).second) return;
      for (std::size_t i = 0; i < expected_.size(); ++i) {
        const double error = distance(trial.outputs()[i], expected_[i]).error;
        if (error > kTolerance)
          throw Error(fmt::format("its outputs differ by {:.1e}; see graft verify", error));
      }
      note(race(routing, trial));
    } catch (const Error& error) {
      const std::string text = error.what();
      note({.routing = routing, .refusal = text.substr(0, text.find('\n'))});
    }
  }

  /// The two take turns, so that the machine's drift falls on both.
  Measurement race(const Routing& routing, Trial& trial) {
    std::vector<double> challenger;
    std::vector<double> holder;
    int wins = 0;
    for (int round = 0; round < kRounds; ++round) {
      holder.push_back(time_round(best_));
      challenger.push_back(time_round(trial));
      if (challenger.back() < holder.back()) ++wins;
      if (round > 0 && std::ranges::min(challenger) > kHopeless * std::ranges::max(holder)) break;
    }
    const bool adopted = wins >= kRoundsToWin && median(challenger) * kMargin < median(holder);
    // The latest times are the ones to compare with.
    tuning_.best_seconds = median(holder);
    Measurement& start = tuning_.measurements.front();
    if (start.routing == tuning_.best) start.seconds = median(holder);
    if (adopted) {
      tuning_.best = routing;
      tuning_.best_seconds = median(challenger);
      best_ = std::move(trial);
    }
    return {routing, median(challenger), median(holder), adopted};
  }

  const Config& config_;
  const Workload& workload_;
  Tuning tuning_;
  Trial best_;
  std::vector<Tensor> expected_;
  std::set<std::string> tried_;
};

}  // namespace

std::string to_string(const Measurement& measurement) {
  const std::string routing = to_string(measurement.routing);
  if (!measurement.refusal.empty())
    return fmt::format("      refused  {}: {}", routing, measurement.refusal);
  const std::string start = fmt::format("{:10.3f} ms  {}", 1e3 * measurement.seconds, routing);
  if (measurement.best_seconds == 0) return start + " (at the start)";
  return fmt::format("{} ({} {:.3f} ms)", start, measurement.adopted ? "beats" : "no clear gain on",
                     1e3 * measurement.best_seconds);
}

Tuning tune_routing(const Config& config, const std::vector<std::string>& candidates,
                    const Workload& workload) {
  return Tuner(config, workload).run(candidates);
}

}  // namespace graft::cli
