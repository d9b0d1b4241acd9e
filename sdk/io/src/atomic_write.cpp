#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <graft/io/file.hpp>

namespace graft::io {
namespace {

namespace fs = std::filesystem;
using Pieces = std::span<const std::span<const std::byte>>;

/// Makes a system call, again if a signal interrupts it, and throws if it fails.
template <class Call>
auto must(const Call& call) {
  const auto result = TEMP_FAILURE_RETRY(call());
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

class Descriptor {
 public:
  Descriptor(const fs::path& path, int flags)
      : number_(must([&] { return open(path.c_str(), flags | O_CLOEXEC, 0666); })) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  int number() const { return number_; }

  void write_all(Pieces pieces) const {
    for (std::span<const std::byte> piece : pieces) {
      while (!piece.empty()) {
        piece = piece.subspan(must([&] { return write(number_, piece.data(), piece.size()); }));
      }
    }
  }

  bool is_named(const fs::path& path) const {
    struct stat open{};
    struct stat named{};
    must([&] { return fstat(number_, &open); });
    return stat(path.c_str(), &named) == 0 && open.st_ino == named.st_ino;
  }

 private:
  int number_;
};

void fill(const Descriptor& partial, Pieces pieces, const fs::file_status& old) {
  must([&] { return ftruncate(partial.number(), 0); });
  if (exists(old)) {
    must([&] { return fchmod(partial.number(), static_cast<mode_t>(old.permissions())); });
  }
  partial.write_all(pieces);
  must([&] { return fsync(partial.number()); });
}

// Every writer of a file uses one name for its unfinished copy, so that what a killed one leaves is
// reused. They take turns by a lock on it.
void replace(const fs::path& file, Pieces pieces, const fs::file_status& old,
             const Precondition& precondition) {
  constexpr std::size_t kLongestStem = 200;  // A name has at most 255 bytes.
  const fs::path folder = file.parent_path();
  const fs::path name =
      folder / fmt::format(".{}.graft-partial", file.filename().string().substr(0, kLongestStem));
  while (true) {
    const Descriptor partial(name, O_WRONLY | O_CREAT | O_NOFOLLOW);
    must([&] { return flock(partial.number(), LOCK_EX); });
    if (!partial.is_named(name)) continue;  // The writer that we waited for has renamed it.
    try {
      if (precondition) precondition();
      fill(partial, pieces, old);
      fs::rename(name, file);
    } catch (...) {
      unlink(name.c_str());
      throw;
    }
    break;
  }
  fsync(Descriptor(folder, O_RDONLY).number());  // Some file systems cannot, and need not.
}

/// Where writing to this path would land, even through a link to a file that does not yet exist.
fs::path destination(const fs::path& file) {
  fs::path path = absolute(file);
  while (is_symlink(path)) {
    path = path.parent_path() / read_symlink(path);
  }
  return path;
}

}  // namespace

void write_atomically(const fs::path& file, Pieces pieces, const Precondition& precondition) {
  try {
    const fs::file_status old = status(file);  // Throws for links that form a loop.
    if (exists(old) && !is_regular_file(old)) {
      Descriptor(file, O_WRONLY).write_all(pieces);  // A pipe or /dev/null must stay what it is.
      return;
    }
    if (exists(old)) must([&] { return access(file.c_str(), W_OK); });
    replace(destination(file), pieces, old, precondition);
  } catch (const std::system_error& error) {
    throw FileError(fmt::format("{}: cannot write: {}", file.string(), error.code().message()));
  }
}

void write_atomically(const fs::path& file, std::string_view text) {
  const std::span<const std::byte> piece = std::as_bytes(std::span(text));
  write_atomically(file, Pieces(&piece, 1));
}

}  // namespace graft::io
