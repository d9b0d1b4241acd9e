// A model's own words, made safe to show.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "document.hpp"

namespace graft::onnx {
namespace {

/// The bytes of the first character, or 0 if it is a control character or not UTF-8.
std::size_t length_of_first(std::string_view text) {
  const auto leading_ones = [](char byte) {
    return static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(byte)));
  };
  const std::size_t length = leading_ones(text[0]);
  if (length == 0) return text[0] >= ' ' && text[0] != '\x7f' ? 1 : 0;
  const bool whole = length >= 2 && length <= 4 &&
                     std::ranges::count(text.substr(0, length), 1, leading_ones) + 1 ==
                         static_cast<std::ptrdiff_t>(length);
  return whole ? length : 0;
}

}  // namespace

std::string detail::printable(std::string_view text) {
  constexpr std::size_t kLongest = 200;
  std::string shown;
  while (!text.empty() && shown.size() < kLongest) {
    const std::size_t length = length_of_first(text);
    if (length == 0) shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    shown += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text.empty() ? shown : shown + "...";
}

std::string detail::in_quotes(std::string_view text) {
  return fmt::format("\"{}\"", printable(text));
}

std::string detail::title_of(const NodeRecord& node) {
  std::string_view name = node.name;
  for (const Reference& output : node.outputs) {
    if (name.empty()) name = output.name;
  }
  return fmt::format("{} {}", printable(node.type), in_quotes(name));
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
