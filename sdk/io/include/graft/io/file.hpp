// What every reader and writer of a file needs, whatever the format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <graft/types/error.hpp>
#include <span>
#include <string>
#include <string_view>

namespace graft::io {

/// A file cannot be read or written, or is not what its format requires. The text starts with its
/// path.
class GRAFT_API FileError : public Error {
 public:
  using Error::Error;
};

/// An open file. The constructor refuses one that is missing, empty, not a regular file, or a Git
/// LFS pointer.
class GRAFT_API InputFile {
 public:
  explicit InputFile(std::filesystem::path path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  const std::filesystem::path& path() const { return path_; }
  std::uint64_t size() const { return size_; }
  int descriptor() const { return descriptor_; }

  /// Fills `target` with the bytes from `offset` on, or throws.
  void read(std::uint64_t offset, std::span<std::byte> target) const;

  /// The whole file, mapped until this object is destroyed. Keep that brief: the process gets a
  /// SIGBUS if it reads what another has cut off meanwhile.
  std::span<const std::byte> map();

  /// Throws FileError.
  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  void inspect();

  std::filesystem::path path_;
  int descriptor_;
  std::uint64_t size_ = 0;
  void* mapping_ = nullptr;
};

/// Called before a file is replaced, while its other writers wait. It throws to keep the file.
using Precondition = std::function<void()>;

/// Makes `pieces`, end to end, the file's contents. Whatever fails, and whenever the process is
/// killed, the file is either as it was or complete. Its permissions and links to it hold.
GRAFT_API void write_atomically(const std::filesystem::path& file,
                                std::span<const std::span<const std::byte>> pieces,
                                const Precondition& precondition = {});
GRAFT_API void write_atomically(const std::filesystem::path& file, std::string_view text);

}  // namespace graft::io
