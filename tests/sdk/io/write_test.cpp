#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <graft/io.hpp>
#include <thread>

#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace {

namespace fs = std::filesystem;
using graft::io::write_atomically;
using graft::test::contents_of;
using graft::test::ScratchFolder;

std::ptrdiff_t files_in(const ScratchFolder& folder) {
  return std::distance(fs::directory_iterator(folder.path()), fs::directory_iterator());
}

/// Has a child process write more than there is room for. Returns how it ended.
int overflow(const fs::path& file, void (*on_overflow)(int)) {
  const pid_t child = fork();
  if (child == 0) {
    const rlimit room{100, 100};
    setrlimit(RLIMIT_FSIZE, &room);
    std::signal(SIGXFSZ, on_overflow);
    try {
      write_atomically(file, std::string(1000, 'x'));
    } catch (const graft::io::FileError&) {
      _exit(7);
    }
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

}  // namespace

TEST_CASE("a write that runs out of room keeps the old file, and leaves no other") {
  const ScratchFolder folder;
  const fs::path file = folder.write("a", "old");
  const int status = overflow(file, SIG_IGN);
  CHECK(WEXITSTATUS(status) == 7);
  CHECK(contents_of(file) == "old");
  CHECK(files_in(folder) == 1);
}

TEST_CASE("a write that is killed keeps the old file, and the next clears up after it") {
  const ScratchFolder folder;
  const fs::path file = folder.write("a", "old");
  const int status = overflow(file, [](int /*signal*/) { std::raise(SIGKILL); });
  CHECK(WTERMSIG(status) == SIGKILL);
  CHECK(contents_of(file) == "old");
  write_atomically(file, "new");
  CHECK(contents_of(file) == "new");
  CHECK(files_in(folder) == 1);
}

TEST_CASE("writers of one file do not mix their contents") {
  const ScratchFolder folder;
  const fs::path file = folder.path() / "a";
  std::vector<std::jthread> writers;
  for (const char letter : {'a', 'b', 'c', 'd'}) {
    writers.emplace_back([&, letter] {
      for (int i = 0; i < 5; ++i) {
        write_atomically(file, std::string(1000 * letter, letter));
      }
    });
  }
  writers.clear();
  const std::string text = contents_of(file);
  CHECK(text == std::string(1000 * text[0], text[0]));
  CHECK(files_in(folder) == 1);
}

TEST_CASE("of writers that each want no file there, one writes it") {
  const ScratchFolder folder;
  const fs::path file = folder.path() / "a";
  std::atomic<int> refused = 0;
  const auto write = [&] {
    try {
      write_atomically(file, {}, [&] {
        if (exists(file)) throw graft::Error("taken");
      });
    } catch (const graft::Error&) {
      ++refused;
    }
  };
  std::array<std::jthread, 4> writers;
  std::ranges::generate(writers, [&] { return std::jthread(write); });
  writers = {};
  CHECK(refused == 3);
  CHECK(files_in(folder) == 1);
}

TEST_CASE("a file may have the longest name") {
  const ScratchFolder folder;
  const fs::path file = folder.path() / std::string(255, 'a');
  write_atomically(file, "text");
  CHECK(contents_of(file) == "text");
}

TEST_CASE("a write keeps links and permissions") {
  const ScratchFolder folder;
  const fs::path link = folder.path() / "link";
  const fs::path file = folder.path() / "file";
  fs::create_symlink("file", link);
  write_atomically(link, "first");
  const fs::perms secret = fs::perms::owner_read | fs::perms::owner_write;
  permissions(file, secret);
  write_atomically(link, "second");
  CHECK(is_symlink(link));
  CHECK(contents_of(file) == "second");
  CHECK(status(file).permissions() == secret);
}

TEST_CASE("a write that cannot start says why") {
  const ScratchFolder folder;
  CHECK_THROWS_WITH(write_atomically(folder.path() / "none" / "a", "text"),
                    ContainsSubstring("none/a: cannot write: No such file"));
  CHECK_THROWS_WITH(write_atomically(folder.path(), "text"), ContainsSubstring("Is a directory"));
  fs::create_symlink("loop", folder.path() / "loop");
  CHECK_THROWS_WITH(write_atomically(folder.path() / "loop", "text"), ContainsSubstring("links"));
}
