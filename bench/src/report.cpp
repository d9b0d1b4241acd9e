#include "report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace bench {
namespace {

std::string duration(double seconds) {
  if (seconds < 0.9995e-6) return fmt::format("{:.3g} ns", seconds * 1e9);
  if (seconds < 0.9995e-3) return fmt::format("{:.3g} us", seconds * 1e6);
  return seconds < 0.9995 ? fmt::format("{:.3g} ms", seconds * 1e3)
                          : fmt::format("{:.3g} s", seconds);
}

/// One of Graft's timings beside the row's peers.
struct Line {
  const Result* result;
  const Timing* timing;

  const Timing& best_peer() const { return result->measurement.peers[0]; }
  double ratio() const { return best_peer().median / timing->median; }

  double share_of(const Ceilings& ceilings) const {
    const Row& row = *result->row;
    return (row.operations > 0 ? row.operations / ceilings.operations_per_second
                               : row.bytes / ceilings.bytes_per_second) /
           timing->median;
  }
};

nlohmann::ordered_json json_of(const Timing& timing) {
  return {{"name", timing.name},
          {"median_ms", timing.median * 1e3},
          {"first_ms", timing.first * 1e3},
          {"peak_bytes", timing.peak_bytes}};
}

void print_json(const std::vector<Line>& lines, const Ceilings& ceilings, std::size_t threads) {
  nlohmann::ordered_json rows = nlohmann::json::array();
  for (const Line& line : lines) {
    nlohmann::ordered_json peers = nlohmann::json::array();
    std::ranges::transform(line.result->measurement.peers, std::back_inserter(peers), json_of);
    rows.push_back({{"work", line.result->row->name},
                    {"ratio", line.ratio()},
                    {"graft", json_of(*line.timing)},
                    {"peers", peers}});
  }
  const nlohmann::ordered_json report{{"threads", threads},
                                      {"fma_gflops", ceilings.operations_per_second / 1e9},
                                      {"copy_gb_per_second", ceilings.bytes_per_second / 1e9},
                                      {"rows", rows}};
  fmt::print("{}\n", report.dump(2));
}

void print_table(const std::vector<Line>& lines, const Ceilings& ceilings, std::size_t threads) {
  if (ceilings.operations_per_second > 0) {
    fmt::print("Ceilings on {} threads: {:.0f} GFLOP/s and {:.1f} GB/s.\n\n", threads,
               ceilings.operations_per_second / 1e9, ceilings.bytes_per_second / 1e9);
  } else {
    fmt::print("The ceiling of a copy: {:.1f} GB/s.\n\n", ceilings.bytes_per_second / 1e9);
  }
  fmt::print(
      "| Work | Graft | Ratio | Of ceiling | Peers, fastest first |\n|---|---|---|---|---|\n");
  for (const Line& line : lines) {
    std::string peers;
    for (const Timing& peer : line.result->measurement.peers) {
      peers += fmt::format("{}{} {}", peers.empty() ? "" : ", ", peer.name, duration(peer.median));
    }
    const double share = line.share_of(ceilings);
    fmt::print("| {} | {} {} | {:.2f} | {} | {} |\n", line.result->row->name, line.timing->name,
               duration(line.timing->median), line.ratio(),
               share > 0 ? fmt::format("{:.0f}%", 100 * share) : "", peers);
  }
}

}  // namespace

void print_progress(const Result& result) {
  fmt::print(stderr, "{}\n", result.row->name);
  for (const auto* side : {&result.measurement.graft, &result.measurement.peers}) {
    for (const Timing& timing : *side) {
      fmt::print(stderr, "  {:<24} {:>9}   first {:>9}   peak {:>7.1f} MB\n", timing.name,
                 duration(timing.median), duration(timing.first), timing.peak_bytes / 1e6);
    }
  }
}

void print_report(const std::vector<Result>& results, const Ceilings& ceilings, std::size_t threads,
                  bool json) {
  std::vector<Line> lines;
  for (const Result& result : results) {
    for (const Timing& timing : result.measurement.graft) {
      lines.push_back({&result, &timing});
    }
  }
  std::ranges::sort(lines, {}, &Line::ratio);
  (json ? print_json : print_table)(lines, ceilings, threads);
}

}  // namespace bench
