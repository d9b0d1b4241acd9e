#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <graft/graph/explain.hpp>
#include <graft/io/file.hpp>

#include "commands.hpp"
#include "json.hpp"
#include "models/workload.hpp"

namespace graft::cli {
namespace {

/// So many runs, or if that is 0, a second's worth and at least five.
std::vector<double> time_runs(Trial& trial, std::int64_t count) {
  std::vector<double> seconds;
  const double end = now() + 1;
  while (count > 0 ? std::ssize(seconds) < count : seconds.size() < 5 || now() < end) {
    seconds.push_back(trial.run());
  }
  return seconds;
}

double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

}  // namespace

int bench(CommandLine& line) {
  const ModelOptions options(line, ModelOptions::Absent::random);
  const auto& runs = line.integer("runs", 0, "how many runs to time; 0 is a second's worth", 0);
  const auto& trace = line.path("trace", "", "write each step's time to this file, for Perfetto");
  line.parse();
  const Runtime runtime{line.config()};
  const Workload workload = options.load();
  options.protect_from(trace, workload.model, runtime.report().config.file);

  const double start = now();
  Trial trial(runtime, workload);
  const double first_ms = 1e3 * (now() - start);
  const std::vector<double> seconds = time_runs(trial, runs);
  if (!trace.empty()) {
    io::write_atomically(trace, to_trace(trial.call().program, trial.call().arguments()));
  }

  const auto [fastest, slowest] = std::ranges::minmax(seconds);
  if (line.json()) {
    print_document({{"median_ms", 1e3 * median(seconds)},
                    {"first_ms", first_ms},
                    {"load_ms", 1e3 * workload.load_seconds},
                    {"min_ms", 1e3 * fastest},
                    {"max_ms", 1e3 * slowest},
                    {"runs", seconds.size()},
                    {"peak_mb", peak_megabytes()}});
    return 0;
  }
  fmt::print("Load    {:9.3f} ms\n", 1e3 * workload.load_seconds);
  fmt::print("First   {:9.3f} ms, with compiling\n", first_ms);
  fmt::print("Median  {:9.3f} ms, of {} runs from {:.3f} to {:.3f}\n", 1e3 * median(seconds),
             seconds.size(), 1e3 * fastest, 1e3 * slowest);
  fmt::print("Peak    {:9.1f} MB of host memory\n", peak_megabytes());
  return 0;
}

}  // namespace graft::cli
