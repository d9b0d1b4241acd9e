#include "machine.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace graft::native {
namespace {

struct Target {
  std::string_view name;
  const Routines* routines;
};

#ifdef __x86_64__

// hwy::SupportedTargets would do, but loading its library spends 5 ms on calibrating a timer.
std::vector<Target> vector_targets() {
#define GRAFT_HAS(feature) (static_cast<int>(__builtin_cpu_supports(feature)) != 0)
  const bool sse4 = GRAFT_HAS("sse4.2");
  const bool avx2 = sse4 && GRAFT_HAS("avx2") && GRAFT_HAS("fma") && GRAFT_HAS("bmi2");
  const bool avx512 = avx2 && GRAFT_HAS("avx512f") && GRAFT_HAS("avx512vl") &&
                      GRAFT_HAS("avx512dq") && GRAFT_HAS("avx512bw");
#undef GRAFT_HAS
  std::vector<Target> targets;
  if (avx512) targets.push_back({"avx512", &kAvx512Routines});
  if (avx2) targets.push_back({"avx2", &kAvx2Routines});
  if (sse4) targets.push_back({"sse4", &kSse4Routines});
  return targets;
}

std::string cpu_name() {
  constexpr unsigned kFirstBrandLeaf = 0x80000002;
  std::array<unsigned, 13> words{};
  for (unsigned leaf = 0; leaf < 3; ++leaf) {
    unsigned* const part = &words[4 * leaf];
    __get_cpuid(kFirstBrandLeaf + leaf, part, part + 1, part + 2, part + 3);
  }
  std::string name(reinterpret_cast<const char*>(words.data()));
  name.erase(0, name.find_first_not_of(' '));
  name.erase(name.find_last_not_of(' ') + 1);
  return name;
}

#else

std::vector<Target> vector_targets() {
#ifdef __aarch64__
  return {{"neon", &kNeonRoutines}};
#else
  return {};
#endif
}

std::string cpu_name() { return "CPU"; }

#endif

Target chosen_target(const std::optional<plugin::Setting>& setting) {
  std::vector<Target> targets = vector_targets();
  targets.push_back({"scalar", &kScalarRoutines});
  if (!setting) return targets.front();
  const auto same_letter = [](char typed, char known) {
    return std::tolower(static_cast<unsigned char>(typed)) == known;
  };
  std::string names;
  for (const Target& target : targets) {
    if (std::ranges::equal(setting->value, target.name, same_letter)) return target;
    names.append(names.empty() ? "" : ", ").append(target.name);
  }
  setting->reject("an instruction set that this CPU has: " + names);
}

/// The C library reports zero where it does not know, as on most Arm systems.
Index cache_bytes(int name, Index least) { return std::max<Index>(sysconf(name), least); }

}  // namespace

Machine::Machine(const plugin::Host& services)
    : Backend(services),
      l1_bytes(cache_bytes(_SC_LEVEL1_DCACHE_SIZE, 32 << 10)),
      l2_bytes(cache_bytes(_SC_LEVEL2_CACHE_SIZE, 256 << 10)) {
  const Target target = chosen_target(host.setting("simd"));
  routines_ = target.routines;
  const auto memory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  devices.push_back({.name = cpu_name().append(" (").append(target.name).append(")"),
                     .compute_units = host.thread_count(),
                     .memory_bytes = memory});
}

CopyRoutine Machine::copy_routine(Index element_bytes) const {
  return routines_->copy[std::countr_zero(static_cast<std::size_t>(element_bytes))];
}

Index Machine::task_count(double cycles) const {
  // A parallel loop costs about 1,500 cycles.
  constexpr double kLeastCycles = 2500;
  // Long work is cut finer, so that a thread that falls behind can be helped.
  constexpr double kLongCycles = 1e6;
  constexpr double kMostPerThread = 4;
  const auto threads = static_cast<double>(host.thread_count());
  const double shares = std::clamp(cycles / kLeastCycles, 1.0, threads);
  const double each = std::clamp(cycles / threads / kLongCycles, 1.0, kMostPerThread);
  return threads == 1 ? 1
                      : static_cast<Index>(shares) * std::bit_floor(static_cast<unsigned>(each));
}

}  // namespace graft::native
