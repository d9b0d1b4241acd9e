#include "chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>

namespace bench {
namespace {

// In pixels.
constexpr double kLeft = 150, kDoubling = 80, kTop = 20, kLine = 36;
// The axis, in doublings of the ratio. Dots beyond it lie at its ends.
constexpr int kLeast = -3, kMost = 5;

double x_of(double ratio) {
  return kLeft + kDoubling * (std::clamp<double>(std::log2(ratio), kLeast, kMost) - kLeast);
}

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    safe +=
        letter == '<' || letter == '&' ? fmt::format("&#{};", int{letter}) : std::string{letter};
  }
  return safe;
}

std::string text_at(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format("<text x='{}' y='{}' text-anchor='{}'>{}</text>\n", x, y, anchor,
                     escaped(text));
}

std::string axis_above(double bottom) {
  std::string svg;
  for (int power = kLeast; power <= kMost; ++power) {
    const double ratio = std::ldexp(1.0, power);
    svg += fmt::format("<path d='M{} {}V{}' stroke='{}'/>\n", x_of(ratio), kTop, bottom,
                       power == 0 ? "#222" : "#ddd");
    svg += text_at(x_of(ratio), bottom + 16, "middle", fmt::format("{}", ratio));
  }
  return svg + text_at(x_of(2), bottom + 36, "middle", "The fastest peer's time over Graft's");
}

std::string dots_of(const Result& result, double y) {
  std::string svg;
  for (const Timing& timing : result.measurement.graft) {
    const double ratio = result.measurement.peers[0].median / timing.median;
    svg += fmt::format(
        "<circle cx='{:.1f}' cy='{}' r='4' fill='{}' opacity='0.7'><title>{}, {}: "
        "{:.2f}</title></circle>\n",
        x_of(ratio), y, ratio < 1 ? "#d95f02" : "#1f6fb4", escaped(result.row->name),
        escaped(timing.name), ratio);
  }
  return svg;
}

}  // namespace

void write_chart(const std::vector<Result>& results, const std::filesystem::path& file) {
  std::string body;
  std::string_view family;
  double bottom = kTop;
  int count = 0;
  for (const Result& result : results) {
    if (std::exchange(family, result.row->family) != result.row->family) {
      bottom += kLine;
      body += text_at(kLeft - 12, bottom - kLine / 2 + 4, "end", family);
    }
    // Five heights keep equal ratios apart.
    body += dots_of(result, bottom - kLine / 2 + 4 * (count++ % 5 - 2));
  }
  std::ofstream out(file);
  out << fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{}' height='{}' font-family='sans-serif' "
      "font-size='13'>\n<rect width='100%' height='100%' fill='white'/>\n{}{}</svg>\n",
      x_of(1 << kMost) + 30, bottom + 50, axis_above(bottom), body);
  if (!out.flush()) throw std::runtime_error("cannot write the chart to " + file.string());
}

}  // namespace bench
