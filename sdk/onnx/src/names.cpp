// A model's own words, made safe to show.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "document.hpp"

namespace graft::onnx {

std::string detail::printable(std::string_view text) {
  constexpr std::size_t kLongest = 200;
  std::string shown;
  for (const char character : text.substr(0, kLongest)) {
    const auto byte = static_cast<unsigned char>(character);
    if (byte < ' ' || byte == 0x7f) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += character;
    }
  }
  return text.size() > kLongest ? shown + "..." : shown;
}

std::string detail::in_quotes(std::string_view text) {
  return fmt::format("\"{}\"", printable(text));
}

std::string detail::title_of(const NodeRecord& node) {
  const bool by_output = node.name.empty() && !node.outputs.empty();
  return fmt::format("{} {}", printable(node.type),
                     in_quotes(by_output ? node.outputs[0].name : node.name));
}

std::string to_string(const Port& port) {
  const std::string start = fmt::format("{} {}", detail::in_quotes(port.name), name_of(port.dtype));
  if (!port.shape) return start + " of any shape";
  std::vector<std::string> axes;
  for (const auto& [size, name] : *port.shape) {
    axes.push_back(size ? std::to_string(*size) : detail::printable(name.empty() ? "?" : name));
  }
  return fmt::format("{} [{}]", start, fmt::join(axes, ","));
}

}  // namespace graft::onnx
