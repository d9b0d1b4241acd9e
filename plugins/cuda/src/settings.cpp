#include "settings.hpp"

#include <algorithm>
#include <cctype>

namespace graft::cuda {
namespace {

void read_switch(const plugin::Host& host, std::string_view key, bool& value) {
  const std::optional<plugin::Setting> setting = host.setting(key);
  if (!setting) return;
  std::string word(setting->value);
  std::ranges::transform(word, word.begin(), [](unsigned char c) { return std::tolower(c); });
  value = word == "true" || word == "yes" || word == "on" || word == "1";
  if (value || word == "false" || word == "no" || word == "off" || word == "0") return;
  setting->reject("true or false");
}

}  // namespace

Settings::Settings(const plugin::Host& host) {
  read_switch(host, "tf32", tf32);
  read_switch(host, "deterministic", deterministic);
  read_switch(host, "cudnn", cudnn);
}

}  // namespace graft::cuda
