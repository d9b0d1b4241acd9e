#include "measure.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <fstream>
#include <set>
#include <thread>

namespace bench {
namespace {

using namespace std::chrono_literals;

// Long enough to dwarf the clock and a thread's wake-up, short enough to interleave often.
constexpr double kSampleSeconds = 0.02;

/// A line of /proc/PID/status, in bytes.
double status_bytes(pid_t process, std::string_view field) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  std::string word;
  double kibibytes = 0;
  while (status >> word && word != field) {
  }
  status >> kibibytes;
  return kibibytes * 1024;
}

double cpu_seconds(const std::set<pid_t>& processes) {
  double total = 0;
  for (const pid_t process : processes) {
    clockid_t clock{};
    timespec time{};
    if (clock_getcpuclockid(process, &clock) == 0 && clock_gettime(clock, &time) == 0) {
      total += static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
    }
  }
  return total;
}

/// Waits, for at most two seconds, until no thread of these processes spins.
void settle(const std::set<pid_t>& processes) {
  for (int turn = 0; turn < 200; ++turn) {
    const double before = cpu_seconds(processes);
    std::this_thread::sleep_for(10ms);
    if (cpu_seconds(processes) - before < 1e-3) return;
  }
}

double relative_error(const std::vector<float>& actual, const std::vector<float>& expected) {
  if (actual.size() != expected.size()) return INFINITY;
  double difference = 0;
  double norm = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    difference += std::pow(double{actual[i]} - expected[i], 2);
    norm += std::pow(double{expected[i]}, 2);
  }
  return difference == 0 ? 0 : std::sqrt(difference / norm);
}

struct Entry {
  Runner runner;
  Timing timing;
  std::int64_t repeats = 1;
  std::vector<double> samples{};
};

Entry start(const Contender& contender) {
  const pid_t process = contender.process();
  malloc_trim(0);
  std::ofstream(fmt::format("/proc/{}/clear_refs", process)) << "5";  // Resets the peak.
  const double resident = status_bytes(process, "VmRSS:");
  Entry entry{{}, {.name = contender.name}};
  entry.timing.first = timed([&] {
    entry.runner = contender.set_up();
    entry.runner.time(1);
  })(1);
  entry.timing.peak_bytes = std::max(0.0, status_bytes(process, "VmHWM:") - resident);
  return entry;
}

void take_sample(Entry& entry, std::int64_t calls) {
  // Wakes the threads and fills the caches, and the first time finds how often to repeat.
  while (entry.runner.time(entry.repeats) < kSampleSeconds / 2 && entry.samples.empty()) {
    entry.repeats *= 2;
  }
  entry.samples.push_back(entry.runner.time(entry.repeats) /
                          static_cast<double>(entry.repeats * calls));
}

}  // namespace

Measurement measure(const Row& row, std::int64_t rounds) {
  std::vector<Entry> entries;
  std::set<pid_t> processes;
  std::vector<float> expected;
  for (const auto* side : {&row.graft, &row.peers}) {
    for (const Contender& contender : *side) {
      processes.insert(contender.process());
      settle(processes);
      const std::vector<float> output = entries.emplace_back(start(contender)).runner.output();
      if (entries.size() == 1) expected = output;
      if (const double error = relative_error(output, expected); !(error <= row.tolerance)) {
        throw std::runtime_error(fmt::format("{}: {} differs from {} by {:.1e}", row.name,
                                             contender.name, row.graft[0].name, error));
      }
    }
  }
  for (std::int64_t round = 0; round < rounds; ++round) {
    for (Entry& entry : entries) {
      settle(processes);
      take_sample(entry, row.calls);
    }
  }

  Measurement result;
  for (Entry& entry : entries) {
    std::ranges::sort(entry.samples);
    entry.timing.median = entry.samples[entry.samples.size() / 2];
    (result.graft.size() < row.graft.size() ? result.graft : result.peers).push_back(entry.timing);
  }
  std::ranges::sort(result.peers, {}, &Timing::median);
  return result;
}

}  // namespace bench
