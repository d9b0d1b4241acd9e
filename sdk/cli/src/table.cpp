#include "table.hpp"

#include <algorithm>

namespace graft::cli {
namespace {

/// Counts characters, not the bytes that continue one in UTF-8.
std::size_t width_of(const std::string& cell) {
  return std::ranges::count_if(cell, [](unsigned char c) { return (c & 0xC0U) != 0x80U; });
}

std::string markdown_row(const std::vector<std::string>& row) {
  constexpr std::string_view kMarkup = "\\`*[]<>|&~";
  std::string line = "|";
  for (const std::string& cell : row) {
    line += ' ';
    // An underscore within a word is not markup.
    if (cell.starts_with('_')) line += '\\';
    for (const char c : cell) {
      if (kMarkup.contains(c)) line += '\\';
      line += c == '\n' ? ' ' : c;
    }
    line += " |";
  }
  return line + '\n';
}

}  // namespace

std::string aligned(const Table& table) {
  std::vector<std::size_t> widths;
  for (const auto& row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], width_of(row[column]));
    }
  }
  std::string text;
  for (const auto& row : table) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      text += row[column];
      if (column + 1 < row.size()) text.append(widths[column] + 2 - width_of(row[column]), ' ');
    }
    text += '\n';
  }
  return text;
}

std::string markdown(const Table& table) {
  std::string text = markdown_row(table.front());
  text += markdown_row(std::vector<std::string>(table.front().size(), "---"));
  for (std::size_t row = 1; row < table.size(); ++row) {
    text += markdown_row(table[row]);
  }
  return text;
}

}  // namespace graft::cli
