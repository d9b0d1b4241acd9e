// The keys, and what their values mean.
#include "config/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <cstdlib>
#include <sstream>

#include "spelling.hpp"

namespace graft::detail {
namespace {

// Above any machine's cores; a typing slip must not start a million threads.
constexpr std::size_t kMaxThreads = 4096;

// By LogLevel's value.
constexpr std::string_view kLevelNames[] = {"off", "error", "warning", "info", "debug"};

std::vector<std::string> names(const Setting& setting) {
  std::vector<std::string> list;
  std::istringstream items(setting.value);
  for (std::string item; std::getline(items, item, ',');) {
    item = folded(item);
    if (item.empty()) continue;
    const std::string_view name = without_mark(item);
    if (name.empty() ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-.") != std::string::npos) {
      refuse(setting.origin,
             fmt::format(R"("{}" is not a name; {} takes names with commas between them)", item,
                         setting.key));
    }
    if (std::ranges::contains(list, name, without_mark)) {
      refuse(setting.origin, fmt::format(R"("{}" is listed twice)", name));
    }
    list.push_back(item);
  }
  return list;
}

std::vector<std::string> backend_names(const Setting& setting) {
  std::vector<std::string> list = names(setting);
  if (list.empty()) refuse(setting.origin, setting.key + " needs at least one backend");
  return list;
}

std::size_t thread_count(const Setting& setting) {
  const std::string text = trimmed(setting.value);
  const char* last = text.data() + text.size();
  std::size_t count = 0;
  if (std::from_chars(text.data(), last, count).ptr != last || count < 1 || count > kMaxThreads) {
    refuse(setting.origin, fmt::format(R"(threads takes a whole number from 1 to {}, not "{}")",
                                       kMaxThreads, text));
  }
  return count;
}

LogLevel log_level(const Setting& setting) {
  const std::vector<std::string> levels(std::begin(kLevelNames), std::end(kLevelNames));
  const std::string name = folded(setting.value);
  const auto found = std::ranges::find(levels, name);
  if (found != levels.end()) return static_cast<LogLevel>(found - levels.begin());
  refuse(setting.origin, fmt::format(R"(unknown log level "{}"{})", name, suggest(name, levels)));
}

std::filesystem::path path(const Setting& setting) {
  if (setting.value.empty()) return {};
  if (!setting.value.starts_with("~/")) return setting.folder / setting.value;
  const auto home = variable("HOME");
  if (!home) refuse(setting.origin, R"("~" needs HOME, which is not set; give the whole path)");
  return *home + setting.value.substr(1);
}

using Store = void (*)(const Setting&, Config&);
constexpr std::pair<std::string_view, Store> kKeys[] = {
    {"backends", [](const Setting& s, Config& c) { c.backends = backend_names(s); }},
    {"threads", [](const Setting& s, Config& c) { c.threads = thread_count(s); }},
    {"plugin_path", [](const Setting& s, Config& c) { c.plugin_path.push_back(path(s)); }},
    {"lower", [](const Setting& s, Config& c) { c.lower = names(s); }},
    {"log", [](const Setting& s, Config& c) { c.log = log_level(s); }},
    {"log_file", [](const Setting& s, Config& c) { c.log_file = path(s); }},
    {"cache_dir", [](const Setting& s, Config& c) { c.cache_dir = path(s); }}};

Store store_of(std::string_view key) {
  const auto* found = std::ranges::find(kKeys, key, [](const auto& entry) { return entry.first; });
  return found == std::end(kKeys) ? nullptr : found->second;
}

void store(const Setting& setting, Config& config) {
  const std::size_t dot = setting.key.find('.');
  const std::string section = setting.key.substr(0, dot + 1);
  const std::string rest = setting.key.substr(dot + 1);
  const std::size_t second_dot = rest.find('.');
  if (const Store known = store_of(setting.key)) {
    known(setting, config);
  } else if (section == "route.") {
    if (store_of(rest)) refuse(setting.origin, rest + " belongs above the first [section]");
    config.routes[rest] = backend_names(setting);
  } else if (section == "plugin." && second_dot != std::string::npos) {
    config.plugins[rest.substr(0, second_dot)][rest.substr(second_dot + 1)] = setting.value;
    config.origins.try_emplace(section + rest.substr(0, second_dot), setting.origin);
  } else {
    std::vector<std::string> keys;
    for (const auto& entry : kKeys) {
      keys.emplace_back(entry.first);
    }
    refuse(setting.origin,
           fmt::format(R"(unknown key "{}"{})", setting.key, suggest(setting.key, keys)));
  }
}

}  // namespace

void apply(const Setting& setting, Config& config) {
  const bool adds = setting.key == "plugin_path";
  // An empty entry would stand for the working directory.
  if (adds && setting.value.empty()) return;
  store(setting, config);
  std::string& origin = config.origins[setting.key];
  if (!adds || origin.empty()) {
    origin = setting.origin;
  } else if (!origin.ends_with(setting.origin)) {
    origin += ", " + setting.origin;
  }
}

// The classic locale, because the application's could fold "I" to a dotless i.
std::string trimmed(const std::string& text) {
  return boost::trim_copy(text, std::locale::classic());
}

std::string folded(const std::string& text) {
  return boost::to_lower_copy(trimmed(text), std::locale::classic());
}

void refuse(const std::string& origin, const std::string& cause) {
  throw ConfigError(origin + ": " + cause);
}

std::optional<std::string> variable(const char* name) {
  // A set-user-ID program must not load plugins that its caller chose.
  const char* value = secure_getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace graft::detail

std::string_view graft::name_of(LogLevel level) {
  return detail::kLevelNames[static_cast<std::size_t>(level)];
}
