#pragma once

#include <charconv>
#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace graft::check {

/// A few texts, none of which holds a zero byte.
using Message = std::vector<std::string>;
using Listener = std::function<void(const Message&)>;

/// The number that a message's text holds, in any locale.
template <class Number>
Number number_in(const std::string& text) {
  Number number{};
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// Why a child process did not finish its work.
struct Accident {
  bool hung;
  std::string description;  ///< Such as "crashed with SIGSEGV".
};

/// Runs `work` in a forked child, and hands each message that it sends to `listener` in this
/// process. Kills the child if it is silent for `timeout`.
std::optional<Accident> run_in_child(const std::function<void(const Listener& send)>& work,
                                     const Listener& listener, std::chrono::milliseconds timeout);

}  // namespace graft::check
