#include <pty.h>
#include <unistd.h>

#include <array>
#include <graft/nn/progress.hpp>

#include "support/catch.hpp"

namespace {

/// What a quarter of a pass writes to stderr, if that is `ends[1]`.
std::string shown(const std::array<int, 2>& ends, const std::string& title) {
  const int original = dup(STDERR_FILENO);
  dup2(ends[1], STDERR_FILENO);
  graft::nn::Progress(title, 100).advance(25, 0.5);
  dup2(original, STDERR_FILENO);
  close(original);
  close(ends[1]);
  std::string text;
  for (char character = 0; read(ends[0], &character, 1) == 1;) {
    text += character;
  }
  close(ends[0]);
  return text;
}

std::array<int, 2> terminal() {
  std::array<int, 2> ends{};
  REQUIRE(openpty(ends.data(), &ends[1], nullptr, nullptr, nullptr) == 0);
  return ends;
}

}  // namespace

TEST_CASE("a progress bar shows on a terminal, and is quiet in a pipe or with no title") {
  CHECK_THAT(shown(terminal(), "epoch 1"),
             ContainsSubstring("epoch 1 [#####...............]  25%  loss 0.5000") &&
                 ContainsSubstring("/s  0 s left"));
  CHECK(shown(terminal(), "").empty());
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  CHECK(shown(ends, "epoch 1").empty());
}
