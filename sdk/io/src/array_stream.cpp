#include "array_stream.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>

#include <cerrno>

namespace graft::io {
namespace {

// Image sets unpack to under ten times their size, and a gzip bomb to a thousand times. A small
// array is harmless whatever its ratio, and may well be all zeros.
constexpr std::uint64_t kMaxExpansion = 100;
constexpr std::uint64_t kHarmlessBytes = std::uint64_t{64} << 20;

// zlib's default of 8 KiB spends its time in system calls.
constexpr unsigned kBufferBytes = 128U << 10;

}  // namespace

ArrayStream::ArrayStream(const std::filesystem::path& file, std::string_view format)
    : file_(file),
      format_(format),
      stream_(gzdopen(fcntl(file_.descriptor(), F_DUPFD_CLOEXEC, 0), "rb")) {
  if (!stream_) refuse(std::generic_category().message(errno));
  gzbuffer(stream_.get(), kBufferBytes);
}

std::size_t ArrayStream::read_some(std::span<std::byte> target) const {
  const std::size_t count = gzfread(target.data(), 1, target.size(), stream_.get());
  int status = Z_OK;
  const std::string_view cause = gzerror(stream_.get(), &status);
  if (status == Z_BUF_ERROR) refuse("the gzip data is truncated; copy or download it again");
  // zlib's text starts with the descriptor and a colon.
  if (status != Z_OK) refuse(fmt::format("damaged:{}", cause.substr(cause.rfind(':') + 1)));
  return count;
}

std::string ArrayStream::read_header(std::size_t count) const {
  std::string bytes(count, '\0');
  if (read_some(std::as_writable_bytes(std::span(bytes))) != count) {
    refuse(fmt::format("truncated within the {} header", format_));
  }
  return bytes;
}

void ArrayStream::refuse_start(std::string_view start) const {
  const std::vector<std::uint8_t> bytes(start.begin(), start.end());
  const std::string_view advice =
      start.starts_with("PK") ? "; it is a zip archive, such as an npz, so unzip it" : "";
  refuse(fmt::format("not an {} file: it starts with the bytes {:02x}{}", format_,
                     fmt::join(bytes, " "), advice));
}

void ArrayStream::refuse_as_short(const ArrayHeader& header, std::uint64_t held) const {
  refuse(fmt::format("truncated: the header gives {}, but only {} follow", header.claim(), held));
}

/// Refuses, before any memory is allocated, a header that the file cannot or should not live up to.
void ArrayStream::check_size(const ArrayHeader& header, std::uint64_t max_bytes) const {
  if (header.data_bytes() > static_cast<double>(max_bytes)) {
    refuse(fmt::format("the header gives {}, over the limit of {}", header.claim(), max_bytes));
  }
  const auto bytes = static_cast<std::uint64_t>(header.data_bytes());
  if (gzdirect(stream_.get()) != 0) {
    const std::uint64_t held = file_.size() - gztell(stream_.get());
    if (held < bytes) refuse_as_short(header, held);
  } else if (bytes > kHarmlessBytes && bytes / kMaxExpansion > file_.size()) {
    refuse(fmt::format(
        "the header gives {}, over {} times the file's size: it is truncated or a gzip bomb. If "
        "you trust it, unpack it with gunzip",
        header.claim(), kMaxExpansion));
  }
}

Tensor ArrayStream::read_array(const ArrayHeader& header, std::uint64_t max_bytes) const try {
  check_size(header, max_bytes);
  Tensor tensor(header.dtype, header.shape);
  const WriteGuard<std::byte> guard = tensor.overwrite_bytes();
  const std::span data(guard.data(), guard.size());
  if (const std::size_t count = read_some(data); count < data.size()) {
    refuse_as_short(header, count);
  }
  // Reading past the end also has zlib compare its checksum.
  std::array<std::byte, 1> extra{};
  if (read_some(extra) != 0) {
    refuse(fmt::format("the header gives {}, but more follow", header.claim()));
  }
  header.decode(data);
  return tensor;
} catch (const ShapeError& error) {
  refuse(error.what());
} catch (const OutOfMemoryError& error) {
  refuse(error.what());
}

}  // namespace graft::io
