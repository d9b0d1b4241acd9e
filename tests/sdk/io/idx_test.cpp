#include <zlib.h>

#include <graft/io.hpp>
#include <numeric>

#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace {

using graft::Shape;
using graft::Tensor;
using graft::io::read_idx;
using graft::test::ScratchFolder;
using namespace std::string_literals;

std::string header(char code, const std::vector<std::uint32_t>& extents) {
  std::string bytes{'\0', '\0', code, static_cast<char>(extents.size())};
  for (const std::uint32_t extent : extents) {
    for (const unsigned shift : {24U, 16U, 8U, 0U}) {
      bytes += static_cast<char>(extent >> shift);
    }
  }
  return bytes;
}

std::string gzipped(const std::string& bytes) {
  const ScratchFolder folder;
  const std::filesystem::path file = folder.path() / "packed";
  gzFile stream = gzopen(file.c_str(), "wb");
  gzfwrite(bytes.data(), 1, bytes.size(), stream);
  gzclose(stream);
  return graft::test::contents_of(file);
}

Tensor read(const std::string& bytes, std::uint64_t limit = graft::io::kMaxArrayBytes) {
  const ScratchFolder folder;
  return read_idx(folder.write("data.idx", bytes), limit);
}

void expect_refusal(const std::string& bytes, const std::string& cause) {
  CHECK_THROWS_AS(read(bytes), graft::io::FileError);
  CHECK_THROWS_WITH(read(bytes), ContainsSubstring("data.idx: ") && ContainsSubstring(cause));
}

template <class T>
void expect_values(char code, const std::string& data, const std::vector<T>& values) {
  const std::string bytes = header(code, {2}) + data;
  CHECK(read(bytes).to_vector<T>() == values);
  CHECK(read(gzipped(bytes)).to_vector<T>() == values);
}

}  // namespace

TEST_CASE("every IDX dtype is read from big-endian bytes, gzipped or not") {
  expect_values<std::uint8_t>(0x08, "\x01\xFF", {1, 255});
  expect_values<std::int8_t>(0x09, "\x01\xFF", {1, -1});
  expect_values<std::int16_t>(0x0B, "\x01\x02\xFF\xFE", {258, -2});
  expect_values<std::int32_t>(0x0C, "\x01\x02\x03\x04\xFF\xFF\xFF\xFE", {16909060, -2});
  expect_values<float>(0x0D, "\x3F\xC0\0\0\xC0\0\0\0"s, {1.5F, -2.0F});
  expect_values<double>(0x0E, "\x3F\xF8\0\0\0\0\0\0\xC0\0\0\0\0\0\0\0"s, {1.5, -2.0});
}

TEST_CASE("the shape is the header's, for a scalar and an empty array too") {
  CHECK(read(header(8, {1, 300, 2}) + std::string(600, 'x')).shape() == Shape{1, 300, 2});
  CHECK(read(header(8, {}) + "x").shape().empty());
  CHECK(read(header(8, {0, 28})).shape() == Shape{0, 28});
}

TEST_CASE("gzip members that follow each other are one file") {
  const Tensor tensor = read(gzipped(header(8, {2}) + "a") + gzipped("b"));
  CHECK(tensor.to_vector<std::uint8_t>() == std::vector<std::uint8_t>{'a', 'b'});
}

TEST_CASE("a file that contradicts its header is refused, gzipped or not") {
  const auto [bytes, cause] = GENERATE(table<std::string, std::string>({
      {header(8, {2, 3}).substr(0, 9), "truncated within the IDX header"},
      {header(8, {2, 3}) + "12345", "uint8 [2,3], which is 6 bytes, but only 5 follow"},
      {header(8, {2, 3}) + "1234567", "6 bytes, but more follow"},
      {header(0x0A, {1}) + "1", "not an IDX file: it starts with the bytes 00 00 0a 01"},
      {header(8, std::vector<std::uint32_t>(9, 1)) + "1", "9 axes"},
      {header(0x0E, std::vector<std::uint32_t>(8, 0xFFFFFFFF)), "over the limit of 68719476736"},
      {header(8, {65536, 65536, 65536, 65536}), "over the limit"},
      {header(8, {0, 0xFFFFFFFF, 0xFFFFFFFF}), "too many elements"},
      {header(8, {1U << 31, 2}), "truncated"},
  }));
  expect_refusal(bytes, cause);
  expect_refusal(gzipped(bytes), cause);
}

TEST_CASE("gzip data that is cut anywhere, or fails its checksum, is refused") {
  std::string packed = gzipped(header(8, {26}) + "abcdefghijklmnopqrstuvwxyz");
  for (std::size_t size = 1; size < packed.size(); ++size) {
    CAPTURE(size);
    expect_refusal(packed.substr(0, size), "truncated");
  }
  ++packed[packed.size() - 8];
  expect_refusal(packed, "damaged: incorrect data check");
}

TEST_CASE("a gzip bomb is refused, and a small array of zeros is not") {
  const std::string mebibyte = gzipped(std::string(std::size_t{1} << 20, '\0'));
  const auto zeros = [&](std::uint32_t mebibytes, std::uint32_t claimed) {
    std::string bytes = gzipped(header(8, {claimed, 1U << 20}));
    for (std::uint32_t i = 0; i < mebibytes; ++i) {
      bytes += mebibyte;
    }
    return bytes;
  };
  CHECK(read(zeros(4, 4)).shape() == Shape{4, 1 << 20});
  expect_refusal(zeros(4096, 4096), "gzip bomb");
  expect_refusal(zeros(4096, 1), "but more follow");
}

TEST_CASE("the caller's limit holds to the byte") {
  const std::string bytes = header(0x0B, {2}) + "1234";
  CHECK(read(bytes, 4).size() == 2);
  CHECK_THROWS_WITH(read(bytes, 3), ContainsSubstring("4 bytes, over the limit of 3"));
}

TEST_CASE("a file that is missing, empty or not a file is refused") {
  const ScratchFolder folder;
  CHECK_THROWS_WITH(read_idx(folder.path() / "none"), ContainsSubstring("none: No such file"));
  CHECK_THROWS_WITH(read_idx(folder.path()), ContainsSubstring("Is a directory"));
  CHECK_THROWS_WITH(read_idx("/dev/zero"), ContainsSubstring("not a regular file"));
  expect_refusal("", "the file is empty");
  expect_refusal("version https://git-lfs.github.com/spec/v1\n", "git lfs pull");
}

TEST_CASE("Fashion-MNIST's test set has the pixels that gunzip gives") {
  const Tensor images = read_idx("/usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz");
  CHECK(images.shape() == Shape{10000, 28, 28});
  const auto pixels = images.read<std::uint8_t>();
  CHECK(std::accumulate(pixels.begin(), pixels.end(), std::int64_t{0}) == 573469082);
}
