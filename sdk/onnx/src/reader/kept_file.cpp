#include "reader/kept_file.hpp"

#include <graft/io/file.hpp>

namespace graft::onnx::detail {

KeptFile::Stamp::Stamp(const std::filesystem::path& path) {
  std::error_code gone;  // Both then have values that no file has.
  size = file_size(path, gone);
  time = last_write_time(path, gone);
}

KeptFile::KeptFile(const std::filesystem::path& path) : path_(absolute(path)), stamp_(path_) {}

bool KeptFile::is_settled() const {
  constexpr std::chrono::seconds kCoarsestTick{2};  // FAT's.
  return stamp_.time < std::filesystem::file_time_type::clock::now() - kCoarsestTick;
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
