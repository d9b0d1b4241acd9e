#include "models/routing_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>

namespace graft::cli {
namespace {

/// Starts each comment that belongs to the routing, and goes with it.
constexpr std::string_view kMark = "#: ";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::string setting(std::string_view key, const std::vector<std::string>& names) {
  return fmt::format("{} = {}", key, fmt::join(names, ", "));
}

/// Each with its ending, whichever that is.
std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::size_t next = std::min(end + (text.substr(end, 2) == "\r\n" ? 2 : 1), text.size());
    lines.push_back(text.substr(0, next));
    text.remove_prefix(next);
  }
  return lines;
}

/// A line's key, or its heading up to the bracket, in lower case and without blanks.
std::string key_of(std::string_view line) {
  std::string key(line.substr(0, line.find_first_of("=]#;")));
  boost::erase_all(key, "\u00A0");
  std::erase_if(key, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
  return boost::to_lower_copy(key, std::locale::classic());
}

/// The syntax has no escapes, so it takes whichever quote the value lacks.
std::string in_quotes(const std::string& value) {
  const char quote = value.contains('"') ? '\'' : '"';
  if (value.find_first_of({quote, '\n', '\r'}) != std::string::npos) {
    throw Error(fmt::format("a config file cannot hold the value {}", value));
  }
  return quote + value + quote;
}

/// The lines that go above the first section, and those that go under [route].
std::pair<std::string, std::string> lines_for(const Routing& routing,
                                              const std::vector<std::string>& comments,
                                              std::string_view ending) {
  std::string top;
  for (std::string comment : comments) {
    std::ranges::replace_if(comment, [](unsigned char c) { return c < ' '; }, '?');
    top += fmt::format("{}{}{}", kMark, comment, ending);
  }
  top.append(setting("backends", routing.backends)).append(ending);
  if (!routing.lower.empty()) top.append(setting("lower", routing.lower)).append(ending);
  std::string routes;
  for (const auto& [capability, backends] : routing.routes) {
    routes.append(setting(capability, backends)).append(ending);
  }
  return {top, routes};
}

}  // namespace

std::string to_string(const Routing& routing) {
  std::string text = setting("backends", routing.backends);
  for (const auto& [capability, backends] : routing.routes) {
    text.append("; ").append(setting(capability, backends));
  }
  return routing.lower.empty() ? text : text.append("; ").append(setting("lower", routing.lower));
}

std::string with_routing(std::string_view text, const Routing& routing,
                         const std::vector<std::string>& comments) {
  const std::string_view start = text.starts_with(kByteOrderMark) ? kByteOrderMark : "";
  const std::string_view ending = text.contains("\r\n") ? "\r\n" : "\n";
  auto [top, routes] = lines_for(routing, comments, ending);
  std::string result;
  std::string section;
  for (const std::string_view line : lines_of(text.substr(start.size()))) {
    const std::string key = key_of(line);
    if (key.starts_with('[')) section = key;
    const bool routes_work = section.empty()
                                 ? key == "backends" || key == "lower" || key.starts_with("route.")
                                 : section == "[route" && !key.empty() && key != section;
    if (routes_work) {
      // The user's remark on a line that goes is kept.
      result += line.substr(std::min(line.find_first_of("#;"), line.size()));
    } else if (!line.starts_with(kMark)) {
      result += line;
    }
    if (!result.empty() && !result.ends_with('\n') && !result.ends_with('\r')) result += ending;
    if (section.empty() && key == "backends") result += std::exchange(top, {});
    if (key == "[route") result += std::exchange(routes, {});
  }
  if (!routes.empty()) result += fmt::format("{0}[route]{0}{1}", ending, routes);
  return fmt::format("{}{}{}", start, top, result);
}

std::string other_settings(const Config& config) {
  std::string text;
  if (config.origins.contains("threads")) text += fmt::format("threads = {}\n", config.threads);
  for (const std::filesystem::path& folder : config.plugin_path) {
    text += fmt::format("plugin_path = {}\n", in_quotes(folder.string()));
  }
  for (const auto& [plugin, section] : config.plugins) {
    text += fmt::format("\n[plugin.{}]\n", plugin);
    for (const auto& [key, value] : section) {
      text += fmt::format("{} = {}\n", key, in_quotes(value));
    }
  }
  return text;
}

}  // namespace graft::cli
