#include "child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

namespace graft::check {
namespace {

using Work = std::function<void(const Listener&)>;

// On the pipe, a message is the number of its texts and then the texts, each ended by a zero. An
// empty message says that the work is done, which a plugin's own exit(0) does not.
void send(int pipe, const Message& message) {
  std::string bytes = std::to_string(message.size()) + '\0';
  for (const std::string& text : message) {
    bytes += text + '\0';
  }
  for (std::string_view left = bytes; !left.empty();) {
    const ssize_t written = write(pipe, left.data(), left.size());
    if (written < 0 && errno != EINTR) _exit(EXIT_FAILURE);
    left.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

[[noreturn]] void be_child(const Work& work, int pipe) noexcept {
  // The application's crash handlers, core files and standard output are not the plugin's to use.
  for (const int number : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL}) {
    std::signal(number, SIG_DFL);
  }
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  work([pipe](const Message& message) { send(pipe, message); });
  std::fflush(stdout);
  send(pipe, {});
  _exit(EXIT_SUCCESS);
}

/// A running child, which does not outlive this object.
class Child {
 public:
  Child(const Work& work, std::chrono::milliseconds timeout)
      : timeout_ms_(static_cast<int>(std::clamp<std::int64_t>(timeout.count(), 0, INT_MAX))) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
    }
    // Or the child would write what is buffered a second time.
    std::fflush(nullptr);
    id_ = fork();
    const int error = errno;
    if (id_ == 0) be_child(work, ends[1]);
    close(ends[1]);
    pipe_ = ends[0];
    if (id_ > 0) return;
    close(pipe_);
    throw std::system_error(error, std::generic_category(), "cannot start a child process");
  }

  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  ~Child() {
    if (id_ > 0) end();
    close(pipe_);
  }

  /// Nothing if the child has ended or hung.
  std::optional<Message> receive() {
    const std::optional<std::string> count = receive_text();
    if (!count) return std::nullopt;
    Message message(std::stoul(*count));
    for (std::string& text : message) {
      std::optional<std::string> received = receive_text();
      if (!received) return std::nullopt;
      text = std::move(*received);
    }
    return message;
  }

  /// Once `receive` has given nothing.
  Accident accident() {
    const int status = end();
    if (hung_) return {true, fmt::format("hung: no answer in {:g} s", timeout_ms_ / 1e3)};
    if (!WIFSIGNALED(status)) {
      return {false, fmt::format("ended the process with status {}", WEXITSTATUS(status))};
    }
    const char* name = sigabbrev_np(WTERMSIG(status));
    return {false, fmt::format("crashed with SIG{}", name ? name : "RT")};
  }

 private:
  std::optional<std::string> receive_text() {
    while (!unread_.contains('\0')) {
      pollfd readable{pipe_, POLLIN, 0};
      std::array<char, 4096> buffer{};
      const int ready = poll(&readable, 1, timeout_ms_);
      const ssize_t count = ready > 0 ? read(pipe_, buffer.data(), buffer.size()) : ready;
      if (count < 0 && errno == EINTR) continue;
      hung_ = ready == 0;
      if (count <= 0) return std::nullopt;
      unread_.append(buffer.data(), count);
    }
    std::string text = unread_.substr(0, unread_.find('\0'));
    unread_.erase(0, text.size() + 1);
    return text;
  }

  /// Gives the wait status. That of a child which is already exiting is not changed by the kill.
  int end() {
    int status = 0;
    kill(id_, SIGKILL);
    while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
    }
    id_ = 0;
    return status;
  }

  int timeout_ms_;
  pid_t id_ = 0;
  int pipe_ = -1;
  std::string unread_;
  bool hung_ = false;
};

}  // namespace

std::optional<Accident> run_in_child(const Work& work, const Listener& listener,
                                     std::chrono::milliseconds timeout) {
  Child child(work, timeout);
  while (const std::optional<Message> message = child.receive()) {
    if (message->empty()) return std::nullopt;
    listener(*message);
  }
  return child.accident();
}

}  // namespace graft::check
