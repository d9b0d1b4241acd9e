#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <graft/nn/progress.hpp>

namespace graft::nn {
namespace {

constexpr std::chrono::milliseconds kRedrawTime{100};
constexpr std::size_t kBarWidth = 20;

/// A line that wraps cannot be drawn over.
std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Progress::Progress(std::string title, std::int64_t examples)
    : title_(std::move(title)),
      total_(examples),
      visible_(!title_.empty() && isatty(STDERR_FILENO) == 1) {}

Progress::~Progress() {
  if (visible_) std::fputs("\r\x1b[K", stderr);
}

void Progress::advance(std::int64_t examples, double loss) {
  done_ += examples;
  loss_sum_ += loss * static_cast<double>(examples);
  latest_ = Clock::now();
  if (!visible_ || done_ == 0 || latest_ < next_draw_) return;
  next_draw_ = latest_ + kRedrawTime;
  draw();
}

void Progress::draw() const {
  const auto done = static_cast<double>(done_);
  const double share = done / std::max(done, static_cast<double>(total_));
  const std::string filled(static_cast<std::size_t>(share * kBarWidth), '#');
  const std::string line = fmt::format(
      "{} [{:.<{}}] {:3.0f}%  loss {:.4f}  {:.0f}/s  {:.0f} s left", title_, filled, kBarWidth,
      100 * share, mean_loss(), done / seconds(), seconds() * (1 / share - 1));
  fmt::print(stderr, "\r{:.{}}\x1b[K", line, terminal_width() - 1);
}

}  // namespace graft::nn
