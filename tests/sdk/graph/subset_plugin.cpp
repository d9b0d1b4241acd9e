// Some of the reference plugin's capabilities: those that the setting `only` names.
#include <dlfcn.h>

#include <graft/plugin.hpp>

namespace {

class Subset : public graft::plugin::Backend {
 public:
  static constexpr std::array setting_keys{"only"};

  explicit Subset(const graft::plugin::Host& services) : Backend(services) {
    void* library = dlopen(GRAFT_REFERENCE_PLUGIN, RTLD_NOW);
    if (!library) throw graft::Error("the reference plugin does not load");
    const auto entry =
        reinterpret_cast<decltype(&graft_plugin_entry)>(dlsym(library, "graft_plugin_entry"));
    graft_message error;
    if (entry()->create(&no_services_, &whole_, &error) != GRAFT_OK) throw graft::Error(error.text);

    const auto as_word = [](std::string_view text) {
      return std::string(" ").append(text).append(" ");
    };
    const std::string wanted = as_word(host.setting("only").value().value);
    for (const graft_capability* capability :
         std::span(whole_->capabilities, whole_->capability_count)) {
      if (wanted.contains(as_word(graft::capability_name(capability->id)))) {
        capabilities.push_back(*capability);
      }
    }
  }

  Subset(const Subset&) = delete;
  Subset& operator=(const Subset&) = delete;
  ~Subset() { whole_->destroy(whole_->state); }

 private:
  graft_host no_services_{};  // The reference uses none.
  const graft_backend* whole_ = nullptr;
};

}  // namespace

GRAFT_PLUGIN_BACKEND("subset", "1.0.0", Subset)
