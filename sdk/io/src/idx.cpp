// An IDX file is two zero bytes, a dtype code, the rank, an extent of four bytes for each axis, and
// then the elements in row-major order. Every number is big-endian.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <graft/io.hpp>

namespace graft::io {
namespace {

// Image sets unpack to under ten times their size, and a gzip bomb to a thousand times. A small
// array is harmless whatever its ratio, and may well be all zeros.
constexpr std::uint64_t kMaxExpansion = 100;
constexpr std::uint64_t kHarmlessBytes = std::uint64_t{64} << 20;

// zlib's default of 8 KiB spends its time in system calls.
constexpr unsigned kBufferBytes = 256U << 10;

constexpr std::pair<std::uint8_t, DType> kDTypeCodes[] = {{0x08, DType::u8},  {0x09, DType::i8},
                                                          {0x0B, DType::i16}, {0x0C, DType::i32},
                                                          {0x0D, DType::f32}, {0x0E, DType::f64}};

/// A regular file's bytes, unpacked if it is gzipped.
class Input {
 public:
  explicit Input(const std::filesystem::path& file) : name_(file.string()) {
    std::error_code error;
    size_ = std::filesystem::file_size(file, error);
    if (error == std::errc::not_supported) refuse("not a regular file");
    if (error) refuse(error.message());
    file_.reset(gzopen(file.c_str(), "rbe"));
    if (!file_) refuse(std::generic_category().message(errno));
    gzbuffer(file_.get(), kBufferBytes);
  }

  std::uint64_t size_on_disk() const { return size_; }
  bool is_gzipped() const { return gzdirect(file_.get()) == 0; }

  /// Returns how many bytes there were.
  std::size_t read_some(std::span<std::byte> target) const {
    const std::size_t count = gzfread(target.data(), 1, target.size(), file_.get());
    int status = Z_OK;
    const std::string_view cause = gzerror(file_.get(), &status);
    if (status == Z_BUF_ERROR) refuse("the gzip data is truncated; copy or download it again");
    // zlib's text starts with the path and a colon.
    if (status != Z_OK) refuse(fmt::format("damaged:{}", cause.substr(cause.rfind(':') + 1)));
    return count;
  }

  template <class T>
  T read_header_field() const {
    T field{};
    if (read_some(std::as_writable_bytes(std::span(field))) != sizeof(field)) {
      refuse(size_ == 0 ? "the file is empty" : "truncated within the IDX header");
    }
    return field;
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw FileError(name_ + ": " + cause);
  }

 private:
  struct Close {
    void operator()(gzFile file) const { gzclose(file); }
  };

  std::string name_;
  std::uint64_t size_ = 0;
  std::unique_ptr<gzFile_s, Close> file_;
};

struct Header {
  DType dtype = DType::u8;
  Shape shape;

  /// A double, since the extents' product may overflow any integer.
  double data_bytes() const {
    auto bytes = static_cast<double>(size_of(dtype));
    for (const std::int64_t extent : shape) {
      bytes *= static_cast<double>(extent);
    }
    return bytes;
  }

  std::string claim() const {
    return fmt::format("the header gives {} {}, which is {:.15g} bytes", name_of(dtype),
                       to_string(shape), data_bytes());
  }
};

Header read_header(const Input& input) {
  using Field = std::array<std::uint8_t, 4>;
  const auto magic = input.read_header_field<Field>();
  const auto* code = std::ranges::find(kDTypeCodes, magic[2], [](auto pair) { return pair.first; });
  if (magic[0] != 0 || magic[1] != 0 || code == std::end(kDTypeCodes)) {
    constexpr Field kLfsPointer{'v', 'e', 'r', 's'};
    input.refuse(
        fmt::format("not an IDX file: it starts with the bytes {:02x}{}", fmt::join(magic, " "),
                    magic == kLfsPointer ? "; for a Git LFS pointer, run git lfs pull" : ""));
  }
  if (magic[3] > kMaxRank) {
    input.refuse(fmt::format("it has {} axes, and a tensor has at most {}", magic[3], kMaxRank));
  }
  Header header{code->second, {}};
  while (header.shape.size() < magic[3]) {
    std::int64_t extent = 0;
    for (const std::uint8_t byte : input.read_header_field<Field>()) {
      extent = extent * 256 + byte;
    }
    header.shape.push_back(extent);
  }
  return header;
}

/// Refuses, before any memory is allocated, a header that the file cannot or should not live up to.
void check_size(const Input& input, const Header& header, std::uint64_t max_bytes) {
  if (header.data_bytes() > static_cast<double>(max_bytes)) {
    input.refuse(fmt::format("{}, over the limit of {}", header.claim(), max_bytes));
  }
  const auto bytes = static_cast<std::uint64_t>(header.data_bytes());
  if (!input.is_gzipped()) {
    const std::uint64_t held = input.size_on_disk() - 4 * (1 + header.shape.size());
    if (held < bytes) {
      input.refuse(fmt::format("truncated: {}, but only {} follow", header.claim(), held));
    }
  } else if (bytes > kHarmlessBytes && bytes / kMaxExpansion > input.size_on_disk()) {
    input.refuse(fmt::format(
        "{}, over {} times the file's size: it is truncated or a gzip bomb. If you trust it, "
        "unpack it with gunzip",
        header.claim(), kMaxExpansion));
  }
}

void to_host_order(std::span<std::byte> data, std::size_t element_bytes) {
  if (std::endian::native == std::endian::big || element_bytes == 1) return;
  for (std::size_t first = 0; first < data.size(); first += element_bytes) {
    std::ranges::reverse(data.subspan(first, element_bytes));
  }
}

Tensor read_data(const Input& input, const Header& header) {
  Tensor tensor(header.dtype, header.shape);
  const WriteGuard<std::byte> guard = tensor.overwrite_bytes();
  const std::span data(guard.data(), guard.size());
  const std::size_t count = input.read_some(data);
  if (count < data.size()) {
    input.refuse(fmt::format("truncated: {}, but only {} follow", header.claim(), count));
  }
  // Reading past the end also has zlib compare its checksum.
  std::array<std::byte, 1> extra{};
  if (input.read_some(extra) != 0) input.refuse(header.claim() + ", but more follow");
  to_host_order(data, size_of(header.dtype));
  return tensor;
}

}  // namespace

Tensor read_idx(const std::filesystem::path& file, std::uint64_t max_bytes) {
  const Input input(file);
  const Header header = read_header(input);
  check_size(input, header, max_bytes);
  try {
    return read_data(input, header);
  } catch (const ShapeError& error) {
    input.refuse(error.what());
  }
}

}  // namespace graft::io
