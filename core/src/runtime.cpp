#include <fmt/format.h>
#include <fmt/ranges.h>

#include <graft/core/runtime.hpp>

#include "config/settings.hpp"
#include "loader/load.hpp"
#include "spelling.hpp"

namespace graft {
namespace {

/// A backend that the config names.
struct Request {
  std::string name;
  bool optional;
  std::string origin;
};

/// Each backend once. Its first mention, which is in `backends` if any is, says whether it must
/// load.
std::vector<Request> requests_of(const Config& config) {
  std::vector<Request> requests;
  const auto add = [&](const std::vector<std::string>& entries, const std::string& key) {
    for (const std::string& entry : entries) {
      const std::string name(detail::without_mark(entry));
      if (std::ranges::contains(requests, name, &Request::name)) continue;
      requests.push_back({name, entry != name, config.origin_of(key)});
    }
  };
  add(config.backends, "backends");
  for (const auto& [capability, entries] : config.routes) {
    add(entries, "route." + capability);
  }
  return requests;
}

std::vector<std::string> names_of(const std::vector<detail::PluginFile>& files) {
  std::vector<std::string> names;
  for (const detail::PluginFile& file : files) {
    if (!std::ranges::contains(names, file.name)) names.push_back(file.name);
  }
  return names;
}

std::string remedy_for_missing_plugin(const Config& config) {
  std::string remedy = "Install the plugin, or add its folder to plugin_path.";
  for (const std::filesystem::path& folder : config.plugin_path) {
    std::error_code unreadable;
    if (is_directory(folder, unreadable)) continue;
    remedy += fmt::format(" Its entry \"{}\" is not a folder.", folder.string());
  }
  return remedy;
}

}  // namespace

struct Runtime::State {
  explicit State(Config config) : services(std::make_shared<detail::Services>(config)) {
    report.searched = detail::search_folders(config);
    report.config = std::move(config);
    report.config.threads = services->pool.size();
    const std::vector<detail::PluginFile> files = detail::find_plugin_files(report.searched);
    for (const Request& request : requests_of(report.config)) {
      load(request, files);
    }
    check_sections(names_of(files));
    keep_loaded_backends();
    check_capability_names();
  }

  const Backend* find(std::string_view name) const {
    const auto found = std::ranges::find(backends, name, &Backend::name);
    return found == backends.end() ? nullptr : &*found;
  }

  void load(const Request& request, const std::vector<detail::PluginFile>& files);
  void check_sections(const std::vector<std::string>& installed) const;
  void keep_loaded_backends();
  void check_capability_names() const;

  std::shared_ptr<detail::Services> services;
  Report report;
  std::vector<Backend> backends;

  mutable std::mutex mutex;
  mutable std::map<std::type_index, std::shared_ptr<void>> attachments;
};

void Runtime::State::load(const Request& request, const std::vector<detail::PluginFile>& files) {
  const auto file = std::ranges::find(files, request.name, &detail::PluginFile::name);
  detail::Loaded loaded{{.name = request.name}};
  if (file != files.end()) {
    loaded = detail::load_plugin(*file, report.config, services);
  } else {
    loaded.info.reason = fmt::format("there is no graft-{}.so{}", request.name,
                                     detail::suggest(request.name, names_of(files)));
    loaded.info.remedy = remedy_for_missing_plugin(report.config);
  }
  const PluginInfo& info = report.plugins.emplace_back(loaded.info);
  if (loaded.instance) {
    backends.emplace_back(loaded.instance);
    services->log.write(LogLevel::info, fmt::format("loaded {}", info.path.string()));
  } else if (request.optional) {
    services->log.write(LogLevel::info, fmt::format("skipped {}: {}", info.name, info.reason));
  } else {
    const std::vector<std::string> folders(report.searched.begin(), report.searched.end());
    throw ConfigError(fmt::format(
        "{0}: backend \"{1}\" cannot load: {2}\nSearched: {3}\n{4} To use it only where it loads, "
        "write \"{1}?\".",
        request.origin, info.name, info.reason, fmt::join(folders, ", "), info.remedy));
  }
}

void Runtime::State::check_sections(const std::vector<std::string>& installed) const {
  std::vector<std::string> known = installed;
  for (const PluginInfo& plugin : report.plugins) {
    if (!std::ranges::contains(known, plugin.name)) known.push_back(plugin.name);
  }
  for (const auto& [name, section] : report.config.plugins) {
    if (std::ranges::contains(known, name)) continue;
    throw ConfigError(fmt::format("{0}: unknown backend \"{1}\" in [plugin.{1}]{2}",
                                  report.config.origin_of("plugin." + name), name,
                                  detail::suggest(name, known)));
  }
}

/// A route that is left with no backend falls back to `backends`.
void Runtime::State::keep_loaded_backends() {
  const auto keep_loaded = [&](std::vector<std::string>& entries) {
    for (std::string& entry : entries) {
      entry.resize(detail::without_mark(entry).size());
    }
    std::erase_if(entries, [&](const std::string& name) { return find(name) == nullptr; });
  };
  keep_loaded(report.config.backends);
  if (report.config.backends.empty()) {
    std::string reasons;
    for (const PluginInfo& plugin : report.plugins) {
      if (!plugin.reason.empty()) reasons += fmt::format("  {}: {}\n", plugin.name, plugin.reason);
    }
    throw ConfigError(
        fmt::format("{}: no listed backend can load\n{}Add one that can to \"backends\".",
                    report.config.origin_of("backends"), reasons));
  }
  for (auto& [capability, entries] : report.config.routes) {
    keep_loaded(entries);
  }
}

void Runtime::State::check_capability_names() const {
  std::vector<std::string> known;
  for (const CapabilityInfo& capability : catalogue()) {
    known.emplace_back(capability.name);
  }
  for (const PluginInfo& plugin : report.plugins) {
    for (const OfferedCapability& offered : plugin.capabilities) {
      const std::string_view name = capability_name(offered.id);
      if (!std::ranges::contains(known, name)) known.emplace_back(name);
    }
  }
  // A third party's capability may be known only to a backend that is absent.
  const bool some_absent = backends.size() < report.plugins.size();
  const auto check = [&](const std::string& name, const std::string& key) {
    if (std::ranges::contains(known, name) || (some_absent && name.contains('.'))) return;
    throw ConfigError(fmt::format("{}: unknown capability \"{}\"{}", report.config.origin_of(key),
                                  name, detail::suggest(name, known)));
  };
  for (const auto& [name, entries] : report.config.routes) {
    check(name, "route." + name);
  }
  for (const std::string& name : report.config.lower) {
    check(name, "lower");
  }
}

Runtime::Runtime(Config config) {
  auto state = std::make_shared<State>(std::move(config));
  std::erase_if(state->report.config.routes,
                [](const auto& route) { return route.second.empty(); });
  state_ = std::move(state);
}

Backend Runtime::backend(std::string_view name) const {
  if (const Backend* backend = state_->find(name)) return *backend;
  const auto named = std::ranges::find(report().plugins, name, &PluginInfo::name);
  throw ConfigError(fmt::format("backend \"{}\" is not loaded: {}", name,
                                named == report().plugins.end()
                                    ? "the config does not name it; add it to \"backends\""
                                    : named->reason));
}

const std::vector<Backend>& Runtime::backends() const { return state_->backends; }

Backend Runtime::load_plugin(const std::filesystem::path& file) const {
  const detail::Loaded loaded =
      detail::load_plugin({detail::plugin_name(file), std::filesystem::absolute(file)},
                          report().config, state_->services);
  if (!loaded.instance) {
    throw ConfigError(fmt::format("{} cannot load: {}", file.string(), loaded.info.reason));
  }
  return Backend(loaded.instance);
}

std::vector<Backend> Runtime::route(const CapabilityInfo& capability) const {
  const Config& config = report().config;
  auto route = config.routes.find(std::string(capability.name));
  if (route == config.routes.end()) route = config.routes.find(std::string(capability.family));
  std::vector<Backend> backends;
  for (const std::string& name : route == config.routes.end() ? config.backends : route->second) {
    backends.push_back(backend(name));
  }
  return backends;
}

bool Runtime::lowers(const CapabilityInfo& capability) const {
  const std::vector<std::string>& lower = report().config.lower;
  return std::ranges::contains(lower, capability.name) ||
         std::ranges::contains(lower, capability.family);
}

void* Runtime::attachment(std::type_index type, std::shared_ptr<void> (*make)()) const {
  const std::lock_guard lock(state_->mutex);
  std::shared_ptr<void>& object = state_->attachments[type];
  if (!object) object = make();
  return object.get();
}

const Report& Runtime::report() const { return state_->report; }

void Runtime::log(LogLevel level, std::string_view text) const {
  state_->services->log.write(level, text);
}

}  // namespace graft
