// The entry point, and the tables of one backend.
#pragma once

#include <graft/plugin/offer.hpp>

namespace graft::plugin::detail {

/// A backend with the tables that the host calls it through.
template <class B>
class BackendBridge {
 public:
  static graft_status create(const graft_host* host, const graft_backend** backend,
                             graft_message* error) {
    return guarded(error, [&] { *backend = &(new BackendBridge(Host(*host)))->table_; });
  }

 private:
  explicit BackendBridge(const Host& host) : backend_(host) {
    table_.size = sizeof(table_);
    table_.flags = backend_.serial ? GRAFT_BACKEND_SERIAL : 0;
    table_.state = this;
    table_.destroy = [](void* state) { delete static_cast<BackendBridge*>(state); };
    list_capabilities();
    list_devices();
    if constexpr (std::is_base_of_v<Memory, B>) expose_memory();
    if constexpr (std::is_base_of_v<Queue, B>) expose_queue();
    if constexpr (std::is_base_of_v<Replay, B>) expose_replay();
  }

  static B& self(void* state) { return static_cast<BackendBridge*>(state)->backend_; }

  void list_capabilities() {
    for (const graft_capability& capability : backend_.capabilities) {
      capabilities_.push_back(&capability);
    }
    table_.capabilities = capabilities_.data();
    table_.capability_count = capabilities_.size();
  }

  void list_devices() {
    device_tables_.reserve(backend_.devices.size());
    for (const Device& device : backend_.devices) {
      device_tables_.push_back({sizeof(graft_device), device.kind, device.name.c_str(),
                                device.compute_units, device.memory_bytes});
      devices_.push_back(&device_tables_.back());
    }
    table_.devices = devices_.data();
    table_.device_count = static_cast<std::uint32_t>(devices_.size());
    table_.chosen_device = static_cast<std::uint32_t>(backend_.chosen_device);
  }

  void expose_memory() {
    memory_.size = sizeof(memory_);
    memory_.alignment = backend_.alignment();
    memory_.largest_allocation = backend_.largest_allocation();
    memory_.allocate = [](void* state, std::uint64_t bytes, void** memory, graft_message* error) {
      return guarded(error, [&] { *memory = self(state).allocate(bytes); });
    };
    memory_.release = [](void* state, void* memory) { self(state).release(memory); };
    memory_.upload = [](void* state, graft_buffer target, const void* source, std::uint64_t bytes,
                        graft_message* error) {
      return guarded(error, [&] { self(state).upload(target, source, bytes); });
    };
    memory_.download = [](void* state, void* target, graft_buffer source, std::uint64_t bytes,
                          graft_message* error) {
      return guarded(error, [&] { self(state).download(target, source, bytes); });
    };
    table_.memory = &memory_;
  }

  void expose_queue() {
    static_assert(std::is_base_of_v<Memory, B>, "a backend with a Queue needs its own Memory");
    queue_.size = sizeof(queue_);
    queue_.wait = [](void* state, graft_message* error) {
      return guarded(error, [&] { self(state).wait(); });
    };
    table_.queue = &queue_;
  }

  void expose_replay() {
    static_assert(std::is_base_of_v<Queue, B>, "a backend with Replay needs a Queue");
    replay_.size = sizeof(replay_);
    replay_.begin = [](void* state, graft_message* error) {
      return guarded(error, [&] { self(state).begin_recording(); });
    };
    replay_.end = [](void* state, void** recording, graft_message* error) {
      return guarded(error, [&] { *recording = self(state).end_recording(); });
    };
    replay_.play = [](void* state, void* recording, graft_message* error) {
      return guarded(error, [&] { self(state).play(recording); });
    };
    replay_.discard = [](void* state, void* recording) { self(state).discard(recording); };
    replay_.copy = [](void* state, const graft_copy* copies, std::uint64_t count,
                      graft_message* error) {
      return guarded(error, [&] { self(state).copy({copies, count}); });
    };
    table_.replay = &replay_;
  }

  B backend_;
  std::vector<const graft_capability*> capabilities_;
  std::vector<graft_device> device_tables_;
  std::vector<const graft_device*> devices_;
  graft_memory memory_{};
  graft_queue queue_{};
  graft_replay replay_{};
  graft_backend table_{};
};

template <class B>
const graft_plugin* plugin_table(const char* name, const char* version) {
  static constexpr auto kKeys = [] {
    std::array<const char*, B::setting_keys.size() + 1> keys{};
    std::size_t count = 0;
    for (const char* key : B::setting_keys) {
      keys[count++] = key;
    }
    return keys;
  }();
  static const graft_plugin table{sizeof(graft_plugin),     GRAFT_ABI_VERSION, name, version,
                                  BackendBridge<B>::create, kKeys.data()};
  return &table;
}

template <class... Implementations>
struct BackendOf : Backend {
  explicit BackendOf(const Host& services) : Backend(services) {
    offer<Implementations...>(static_cast<Backend&>(*this));
  }
};

}  // namespace graft::plugin::detail

/// Defines a plugin from a class derived from graft::plugin::Backend.
#define GRAFT_PLUGIN_BACKEND(name, version, ...)                            \
  extern "C" const graft_plugin* graft_plugin_entry() {                     \
    return graft::plugin::detail::plugin_table<__VA_ARGS__>(name, version); \
  }

/// Defines a plugin that works in host memory from its implementations.
#define GRAFT_PLUGIN(name, version, ...) \
  GRAFT_PLUGIN_BACKEND(name, version, graft::plugin::detail::BackendOf<__VA_ARGS__>)
