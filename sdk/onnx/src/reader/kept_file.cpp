#include "reader/kept_file.hpp"

#include <sys/stat.h>

#include <graft/io/file.hpp>

namespace graft::onnx::detail {

KeptFile::Stamp::Stamp(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return;
  const auto since_epoch = [](timespec time) {
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  };
  device = status.st_dev;
  inode = status.st_ino;
  size = status.st_size;
  written = since_epoch(status.st_mtim);
  changed = since_epoch(status.st_ctim);
}

KeptFile::KeptFile(const std::filesystem::path& path) : path_(absolute(path)), stamp_(path_) {}

bool KeptFile::is_settled() const {
  constexpr std::chrono::seconds kCoarsestTick{2};  // FAT's.
  return stamp_.written < std::chrono::system_clock::now().time_since_epoch() - kCoarsestTick;
}

void KeptFile::read(std::uint64_t offset, std::span<std::byte> target) const {
  const auto expect_unchanged = [&] {
    if (Stamp(path_) == stamp_) return;
    throw io::FileError(
        path_.string() +
        ": it has changed or gone since the model was opened; open the model again");
  };
  expect_unchanged();
  io::InputFile(path_).read(offset, target);
  expect_unchanged();
}

}  // namespace graft::onnx::detail
