#include "operators/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <graft/onnx/support.hpp>
#include <unordered_map>

namespace graft::onnx {
namespace detail {
namespace {

constexpr std::array kFamilies{arithmetic,   activations, reductions,    products,  convolutions,
                               pooling,      resampling,  normalisation, attention, recurrent,
                               losses,       shapes,      indexing,      constants, quantisation,
                               control_flow, sequences};

std::vector<std::string_view> words_of(std::string_view text, char separator) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    words.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return words;
}

std::string row_for(const Operator& standard) {
  std::vector<std::string> cells;
  for (const std::string_view entry : words_of(standard.attributes, ' ')) {
    const std::string_view name = words_of(entry, '=')[0];
    const std::vector<std::string_view> choices = standard.choices_for(name).value();
    cells.push_back(choices.empty() ? fmt::format("`{}`", name)
                                    : fmt::format("`{}` ({})", name, fmt::join(choices, ", ")));
  }
  const std::string since =
      standard.since > 7 ? fmt::format(", from opset {}", standard.since) : "";
  return fmt::format("| {}{} | {} |\n", standard.name, since, fmt::join(cells, ", "));
}

}  // namespace

std::optional<std::vector<std::string_view>> Operator::choices_for(
    std::string_view attribute) const {
  for (const std::string_view entry : words_of(attributes, ' ')) {
    const std::size_t end = std::min(entry.find('='), entry.size());
    if (entry.substr(0, end) == attribute) {
      return words_of(entry.substr(std::min(end + 1, entry.size())), '|');
    }
  }
  return std::nullopt;
}

const Operator* find_operator(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Operator*> all;
    for (const auto family : kFamilies) {
      for (const Operator& standard : family().operators) {
        all.emplace(standard.name, &standard);
      }
    }
    return all;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace detail

std::string operator_tables() {
  std::string text;
  for (const auto family : detail::kFamilies) {
    std::vector<std::string_view> plain;
    std::string rows;
    for (const detail::Operator& standard : family().operators) {
      if (standard.attributes.empty()) {
        plain.push_back(standard.name);
      } else {
        rows += detail::row_for(standard);
      }
    }
    if (!plain.empty()) rows.insert(0, fmt::format("| {} | |\n", fmt::join(plain, ", ")));
    text +=
        fmt::format("\n## {}\n\n| Operator | Attributes |\n|---|---|\n{}", family().title, rows);
  }
  return text;
}

}  // namespace graft::onnx
