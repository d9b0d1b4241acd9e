// The syntax of a config file. Boost.Program_options gets one line at a time, because its errors
// carry no line number, and it knows nothing of quotes, ";" comments or letter case.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <sstream>

#include "config/settings.hpp"
#include "spelling.hpp"

namespace graft {
namespace {

namespace po = boost::program_options;
using detail::folded;
using detail::refuse;
using detail::trimmed;

// Stands in for "#" while Boost reads a line, since it would cut a path there.
constexpr char kMaskedHash = '\1';

// Hundreds of lines, and few enough names that comparing each with every other takes no time.
constexpr std::size_t kMaxSettingBytes = std::size_t{32} << 10;

bool is_blank(char c) { return c == ' ' || c == '\t'; }
bool is_quote(char c) { return c == '"' || c == '\''; }

/// Paths and plugins' settings, in which any character may carry meaning.
bool holds_free_text(const std::string& key) {
  return key.starts_with("plugin") || key == "cache_dir" || key == "log_file";
}

class FileReader {
 public:
  explicit FileReader(const std::filesystem::path& file)
      : name_(file.string()),
        folder_(weakly_canonical(absolute(file).parent_path())),
        config_{.file = file} {}

  Config read(std::string text) && {
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    boost::replace_all(text, "\r\n", "\n");
    std::ranges::replace(text, '\r', '\n');
    // Text that is copied from a web page has no-break spaces.
    boost::replace_all(text, "\u00A0", " ");
    std::istringstream lines(text);
    std::size_t number = 0;
    for (std::string line; std::getline(lines, line);) {
      origin_ = fmt::format("{}:{}", name_, ++number);
      read_line(trimmed(line));
    }
    return std::move(config_);
  }

 private:
  void read_line(const std::string& line) {
    if (line.starts_with("\xFF\xFE") || line.starts_with("\xFE\xFF") ||
        line.find_first_of({'\0', kMaskedHash}) != std::string::npos) {
      refuse(origin_, "the file is UTF-16 or binary; save it as UTF-8 text");
    }
    if (line.empty() || line.front() == '#' || line.front() == ';') return;
    if (line.starts_with("version https://git-lfs")) {
      refuse(origin_, "this is a Git LFS pointer, not the file itself; run git lfs pull");
    }
    setting_bytes_ += line.size();
    if (setting_bytes_ > kMaxSettingBytes) refuse(origin_, "the settings pass the limit of 32 KiB");
    if (line.front() == '[') {
      read_heading(trimmed(line.substr(0, line.find_first_of("#;"))));
    } else {
      read_setting(line);
    }
  }

  void read_heading(const std::string& heading) {
    if (heading.back() != ']') refuse(origin_, R"(a section's heading ends with "]")");
    const std::string name = folded(heading.substr(1, heading.size() - 2));
    const std::size_t dot = name.find('.');
    const std::string plugin = dot == std::string::npos ? "" : name.substr(dot + 1);
    if (name.starts_with("plugin.") && !plugin.empty() && !plugin.contains('.')) {
      config_.plugins.try_emplace(plugin);
      config_.origins.try_emplace(name, origin_);
    } else if (name != "route") {
      const bool named = !plugin.empty() && !name.starts_with("plugin.");
      const std::array<std::string, 2> sections{"route", "plugin." + (named ? plugin : "NAME")};
      refuse(origin_, fmt::format("unknown section [{}]{}", name, detail::suggest(name, sections)));
    }
    prefix_ = name + ".";
  }

  void read_setting(std::string line) {
    if (line.front() == '=' || line.find('=') > line.find_first_of("#;") || !line.contains('=')) {
      refuse(origin_, fmt::format(R"(expected "key = value", not "{:.60}")", line));
    }
    std::ranges::replace(line, '#', kMaskedHash);
    std::istringstream stream(line);
    po::option entry = po::parse_config_file(stream, unchecked_, true).options.at(0);
    std::ranges::replace(entry.value.at(0), kMaskedHash, '#');

    const std::string key = prefix_ + folded(entry.string_key);
    if (key != "plugin_path" && config_.origins.contains(key)) {
      refuse(origin_, fmt::format(R"(repeated key "{}", first set at {}; keep one of them)", key,
                                  config_.origin_of(key)));
    }
    const std::string& text = entry.value[0];
    if (text.starts_with("“") || text.starts_with("‘")) refuse(origin_, "use straight quotes");
    if (key == "backends" || key == "lower" || key.starts_with("route.")) expect_commas(text);
    const std::string value = holds_free_text(key) ? free_text(text) : words(text);
    detail::apply({key, value, origin_, folder_}, config_);
  }

  /// "a;b" is more likely a list than a name and a comment.
  void expect_commas(const std::string& list) const {
    const std::size_t mark = list.find_first_of("#;");
    if (!list.empty() && mark > 0 && mark < list.size() - 1 && list[mark] == ';' &&
        !is_blank(list[mark - 1]) && !is_blank(list[mark + 1])) {
      refuse(origin_, R"(put commas between names, or a space before the ";" of a comment)");
    }
  }

  /// Here a comment follows a blank or the closing quote.
  std::string free_text(const std::string& text) const {
    if (text.empty() || !is_quote(text.front())) {
      std::size_t end = text.find_first_of("#;");
      while (end != std::string::npos && end > 0 && !is_blank(text[end - 1])) {
        end = text.find_first_of("#;", end + 1);
      }
      return without_last_comma(text.substr(0, end));
    }
    const std::size_t close = text.find(text.front(), 1);
    if (close == std::string::npos) refuse(origin_, "a quote is not closed");
    if (!words(text.substr(close + 1)).empty()) {
      refuse(origin_, "text follows the closing quote; a line holds one value");
    }
    return text.substr(1, close - 1);
  }

  /// Names and numbers hold no quote or comment mark, so a comment may start anywhere.
  std::string words(const std::string& text) const {
    std::string value = text.substr(0, text.find_first_of("#;"));
    if (std::ranges::count_if(value, is_quote) % 2 != 0) refuse(origin_, "a quote is not closed");
    std::erase_if(value, is_quote);
    return without_last_comma(value);
  }

  static std::string without_last_comma(const std::string& text) {
    const std::string value = trimmed(text);
    return value.ends_with(',') ? trimmed(value.substr(0, value.size() - 1)) : value;
  }

  std::string name_;
  std::filesystem::path folder_;
  po::options_description unchecked_;
  Config config_;
  std::string origin_;
  std::string prefix_;
  std::size_t setting_bytes_ = 0;
};

}  // namespace

Config Config::parse(std::string_view text, const std::filesystem::path& path) {
  return FileReader(path).read(std::string(text));
}

}  // namespace graft
