#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <span>

namespace graft::onnx::detail {

/// A file that is read again later, and must then be as it is now. It is not held open.
class KeptFile {
 public:
  explicit KeptFile(const std::filesystem::path& path);

  /// Whether a change would show. One within a tick of the file system's clock leaves its time.
  bool is_settled() const;

  /// Throws io::FileError if the file has changed or gone.
  void read(std::uint64_t offset, std::span<std::byte> target) const;

 private:
  /// What a change alters. Archives and build systems give different files one size and time of
  /// writing, so it has the file's identity too.
  struct Stamp {
    explicit Stamp(const std::filesystem::path& path);
    friend bool operator==(const Stamp&, const Stamp&) = default;

    std::uint64_t device = 0, inode = 0;
    std::int64_t size = 0;
    std::chrono::nanoseconds written{}, changed{};  ///< Since the system clock's epoch.
  };

  std::filesystem::path path_;
  Stamp stamp_;
};

}  // namespace graft::onnx::detail
