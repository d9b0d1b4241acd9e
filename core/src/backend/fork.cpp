#include "backend/fork.hpp"

#include <pthread.h>

#include <atomic>
#include <map>
#include <mutex>

namespace graft::detail {
namespace {

std::atomic<std::uint32_t> generation{0};

/// The generation in which each plugin first started a device. It is never destroyed, since a
/// static's destructor may make a runtime.
struct Starts {
  std::mutex mutex;
  std::map<std::filesystem::path, std::uint32_t> generations;

  static Starts& all() {
    static Starts& starts = *new Starts;
    return starts;
  }
};

}  // namespace

std::uint32_t process_generation() {
  [[maybe_unused]] static const int watching =
      pthread_atfork(nullptr, nullptr, [] { ++generation; });
  return generation.load(std::memory_order_relaxed);
}

void note_device_start(const std::filesystem::path& plugin) {
  const std::lock_guard lock(Starts::all().mutex);
  Starts::all().generations.emplace(weakly_canonical(plugin), process_generation());
}

bool started_device_before_fork(const std::filesystem::path& plugin) {
  Starts& starts = Starts::all();
  const std::lock_guard lock(starts.mutex);
  if (starts.generations.empty()) return false;
  std::error_code unreadable;  // Opening it will say why.
  const auto start = starts.generations.find(weakly_canonical(plugin, unreadable));
  return start != starts.generations.end() && start->second != process_generation();
}

}  // namespace graft::detail
