// Which of the flags, the variables and the file gives each setting.
#include <algorithm>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>
#include <utility>

#include "config/settings.hpp"

namespace graft {
namespace {

using detail::variable;

// A hundred times any real config, and small enough that a model given by mistake fails at once.
constexpr std::size_t kMaxFileBytes = std::size_t{256} << 10;

Config read_file(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string text(kMaxFileBytes + 1, '\0');
  stream.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!stream.is_open() || stream.bad()) {
    const std::string cause = std::generic_category().message(errno);
    throw ConfigError("cannot read the config file \"" + file.string() + "\": " + cause);
  }
  text.resize(static_cast<std::size_t>(stream.gcount()));
  if (text.size() > kMaxFileBytes) {
    detail::refuse(file.string(), "larger than 256 KiB, the limit for a config file");
  }
  return Config::parse(text, file);
}

/// Applies the flag or, without one, the variable. Returns whether there was either.
bool override_with(const std::string& key, const std::optional<std::string>& flag,
                   const char* variable_name, Config& config) {
  const std::optional<std::string> value = flag ? flag : variable(variable_name);
  if (value) detail::apply({key, *value, flag ? "--" + key : variable_name}, config);
  return value.has_value();
}

/// A new list replaces the file's routes too. The sections of the backends that it leaves out
/// go as well, since nothing would tell an absent one's from a misspelt one's.
void override_backends(const std::optional<std::string>& flag, Config& config) {
  std::vector<std::string> former = config.backends;
  if (!override_with("backends", flag, "GRAFT_BACKENDS", config)) return;
  for (const auto& [capability, route] : std::exchange(config.routes, {})) {
    config.origins.erase("route." + capability);
    former.insert(former.end(), route.begin(), route.end());
  }
  const auto among = [](const std::vector<std::string>& list, const std::string& name) {
    return std::ranges::contains(list, name) || std::ranges::contains(list, name + "?");
  };
  std::erase_if(config.plugins, [&](const auto& section) {
    return among(former, section.first) && !among(config.backends, section.first);
  });
}

void add_plugin_path(Config& config) {
  std::istringstream entries(variable("GRAFT_PLUGIN_PATH").value_or(""));
  for (std::string entry; std::getline(entries, entry, ':');) {
    std::error_code no_working_directory;
    const std::string folder = std::filesystem::absolute(entry, no_working_directory).string();
    detail::apply({"plugin_path", entry.empty() ? "" : folder, "GRAFT_PLUGIN_PATH"}, config);
  }
}

std::filesystem::path user_cache_dir() {
  const std::filesystem::path cache = variable("XDG_CACHE_HOME").value_or("");
  if (cache.is_absolute()) return cache / "graft";
  const std::filesystem::path home = variable("HOME").value_or("");
  return home.is_absolute() ? home / ".cache" / "graft" : "";
}

}  // namespace

Config Config::load(const ConfigFlags& flags) {
  std::optional<std::filesystem::path> path = flags.config;
  if (!path) path = variable("GRAFT_CONFIG");
  Config config = path ? read_file(*path) : Config{};

  override_backends(flags.backends, config);
  override_with("threads", flags.threads, "GRAFT_THREADS", config);
  add_plugin_path(config);
  if (!config.origins.contains("cache_dir")) config.cache_dir = user_cache_dir();
  return config;
}

Config Config::from_file(const std::filesystem::path& path) { return load({.config = path}); }

}  // namespace graft
