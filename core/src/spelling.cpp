#include "spelling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

namespace graft::detail {
namespace {

/// Insertions, deletions, substitutions and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector table(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& cost = table[i][j];
      if (i == 0 || j == 0) {
        cost = i + j;
        continue;
      }
      cost = std::min({table[i - 1][j] + 1, table[i][j - 1] + 1,
                       table[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost = std::min(cost, table[i - 2][j - 2] + 1);
      }
    }
  }
  return table.back().back();
}

}  // namespace

std::string suggest(std::string_view name, std::span<const std::string> known) {
  if (known.empty()) return {};
  // No name is near a longer text, and the table is quadratic.
  const std::string_view typed = name.substr(0, 64);
  const std::string& nearest = *std::ranges::min_element(
      known, {}, [&](const std::string& candidate) { return edit_distance(typed, candidate); });
  if (edit_distance(typed, nearest) <= 1 + typed.size() / 4) {
    return fmt::format("; did you mean \"{}\"?", nearest);
  }
  return fmt::format("; the choices are {}", fmt::join(known, ", "));
}

}  // namespace graft::detail
