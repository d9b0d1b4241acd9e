#include <fmt/core.h>

#include <graft/kernel_source/compiler.hpp>

namespace graft::kernel_source {

void* Compiler::program(const std::string& source, const std::string& entry) {
  std::unique_lock all(mutex_);
  Slot& slot = slots_[source];
  all.unlock();
  const std::lock_guard one(slot.mutex);
  if (!slot.program) slot.program = obtain(source, entry);
  return slot.program.get();
}

Compiler::Program Compiler::obtain(const std::string& source, const std::string& entry) {
  const std::string key = fmt::format("{}\n{}", identity_, source);
  const std::optional<std::string> binary = cache_.find(key);
  if (Program loaded = binary ? load(*binary) : nullptr) {
    host_.log(GRAFT_LOG_DEBUG, fmt::format("loaded the kernel \"{}\" from the cache", entry));
    return loaded;
  }
  Program compiled = compile(source);
  host_.log(GRAFT_LOG_DEBUG, fmt::format("compiled the kernel \"{}\"", entry));
  if (!cache_.folder().empty()) keep(key, binary_of(compiled.get()));
  return compiled;
}

void Compiler::keep(const std::string& key, const std::string& binary) {
  if (binary.empty() || cache_.store(key, binary) || has_warned_.exchange(true)) return;
  host_.log(GRAFT_LOG_WARNING,
            fmt::format("cannot write to {}, so kernels will be compiled again next time; set "
                        "cache_dir to a writable folder",
                        cache_.folder().string()));
}

}  // namespace graft::kernel_source
