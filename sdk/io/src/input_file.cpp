#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <graft/io/file.hpp>

namespace graft::io {

InputFile::InputFile(std::filesystem::path path)
    : path_(std::move(path)),
      // Without O_NONBLOCK, opening a named pipe waits for a writer.
      descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) refuse(std::generic_category().message(errno));
  try {
    inspect();
  } catch (...) {
    close(descriptor_);
    throw;
  }
}

InputFile::~InputFile() {
  if (mapping_) munmap(mapping_, size_);
  close(descriptor_);
}

void InputFile::inspect() {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) refuse(std::generic_category().message(errno));
  if (S_ISDIR(status.st_mode)) refuse(std::generic_category().message(EISDIR));
  if (!S_ISREG(status.st_mode)) refuse("not a regular file");
  size_ = status.st_size;
  if (size_ == 0) refuse("the file is empty");

  constexpr std::string_view kPointer = "version https://git-lfs";
  std::array<char, kPointer.size()> start{};
  if (size_ < start.size()) return;
  read(0, std::as_writable_bytes(std::span(start)));
  if (std::string_view(start.data(), start.size()) == kPointer) {
    refuse("this is a Git LFS pointer, not the file itself; run git lfs pull");
  }
}

void InputFile::read(std::uint64_t offset, std::span<std::byte> target) const {
  while (!target.empty()) {
    const ssize_t count =
        pread(descriptor_, target.data(), target.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) refuse(std::generic_category().message(errno));
    if (count == 0) refuse(fmt::format("truncated: it ends {} bytes too soon", target.size()));
    target = target.subspan(count);
    offset += count;
  }
}

std::span<const std::byte> InputFile::map() {
  if (!mapping_) {
    void* mapping = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor_, 0);
    if (mapping == MAP_FAILED) refuse(std::generic_category().message(errno));
    mapping_ = mapping;
  }
  return {static_cast<const std::byte*>(mapping_), size_};
}

void InputFile::refuse(std::string_view cause) const {
  throw FileError(fmt::format("{}: {}", path_.string(), cause));
}

}  // namespace graft::io
