// An IDX file is two zero bytes, a dtype code, the rank, an extent of four bytes for each axis, and
// then the elements in row-major order. Every number is big-endian.
#include <graft/io.hpp>

#include "array_stream.hpp"

namespace graft::io {
namespace {

constexpr std::pair<char, DType> kDTypeCodes[] = {{0x08, DType::u8},  {0x09, DType::i8},
                                                  {0x0B, DType::i16}, {0x0C, DType::i32},
                                                  {0x0D, DType::f32}, {0x0E, DType::f64}};

}  // namespace

Tensor read_idx(const std::filesystem::path& file, std::uint64_t max_bytes) {
  const ArrayStream input(file, "IDX");
  const std::string magic = input.read_header(4);
  const auto* code = std::ranges::find(kDTypeCodes, magic[2], [](auto pair) { return pair.first; });
  if (magic[0] != 0 || magic[1] != 0 || code == std::end(kDTypeCodes)) input.refuse_start(magic);
  const auto rank = static_cast<std::uint8_t>(magic[3]);
  if (rank > kMaxRank) {
    input.refuse(fmt::format("it has {} axes, and a tensor has at most {}", rank, kMaxRank));
  }
  ArrayHeader header{code->second, {}, std::endian::big};
  while (header.shape.size() < rank) {
    std::int64_t extent = 0;
    for (const char byte : input.read_header(4)) {
      extent = extent * 256 + static_cast<std::uint8_t>(byte);
    }
    header.shape.push_back(extent);
  }
  return input.read_array(header, max_bytes);
}

}  // namespace graft::io
