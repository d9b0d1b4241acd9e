// An npy file is a magic string, a version, the length of a header that is a Python dictionary,
// that header, and the elements.
#include <fmt/ranges.h>

#include <charconv>
#include <graft/io.hpp>

#include "array_stream.hpp"

namespace graft::io {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
// That of any array that a tensor can hold is under 300 bytes.
constexpr std::size_t kMaxHeaderBytes = 1 << 20;
constexpr std::size_t kDataAlignment = 64;

constexpr std::pair<std::string_view, DType> kDTypeCodes[] = {
    {"b1", DType::boolean}, {"i1", DType::i8},  {"i2", DType::i16}, {"i4", DType::i32},
    {"i8", DType::i64},     {"u1", DType::u8},  {"u2", DType::u16}, {"u4", DType::u32},
    {"u8", DType::u64},     {"f2", DType::f16}, {"f4", DType::f32}, {"f8", DType::f64}};

struct Header : ArrayHeader {
  bool fortran_order = false;
};

/// Reads such as {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class HeaderParser {
 public:
  HeaderParser(const ArrayStream& input, std::string_view text) : input_(input), rest_(text) {}

  Header parse() {
    std::vector<std::string_view> missing{"descr", "fortran_order", "shape"};
    require("{");
    read_list_until("}", [&] {
      const std::string_view key = read_string();
      if (std::erase(missing, key) == 0) refuse("has an unknown or repeated key");
      require(":");
      read_value(key);
    });
    if (!missing.empty()) refuse(fmt::format("has no '{}'", missing[0]));
    return header_;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    input_.refuse(fmt::format("the npy header {}", cause));
  }

  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  void require(std::string_view token) {
    if (!take(token)) refuse(fmt::format("is damaged: it lacks a \"{}\"", token));
  }

  template <class ReadItem>
  void read_list_until(std::string_view end, const ReadItem& read_item) {
    while (!take(end)) {
      read_item();
      if (take(",")) continue;
      require(end);
      break;
    }
  }

  std::string_view read_string() {
    const std::string_view quote = take("\"") ? "\"" : "'";
    if (quote == "'") require(quote);
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(text.size());
    require(quote);
    return text;
  }

  void read_value(std::string_view key) {
    if (key == "descr") {
      read_dtype();
    } else if (key == "fortran_order") {
      header_.fortran_order = take("True");
      if (!header_.fortran_order) require("False");
    } else {
      require("(");
      read_list_until(")", [&] { read_extent(); });
    }
  }

  void read_dtype() {
    if (take("[")) refuse("gives a structured dtype; save each field as an array of its own");
    std::string_view code = read_string();
    if (code.starts_with('>')) header_.byte_order = std::endian::big;
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    if (code.starts_with('O')) refuse("gives Python objects; save an array of numbers");
    const auto* known = std::ranges::find(kDTypeCodes, code, [](auto pair) { return pair.first; });
    if (known == std::end(kDTypeCodes)) {
      refuse(fmt::format("gives the dtype {:?}; save bools, integers or floats of up to 64 bits",
                         code.substr(0, 16)));
    }
    header_.dtype = known->second;
  }

  void read_extent() {
    std::int64_t extent = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
    if (error != std::errc() || extent < 0) refuse("gives an extent that is not a size");
    if (header_.shape.size() == kMaxRank) refuse("gives more than the 8 axes that a tensor has");
    header_.shape.push_back(extent);
    rest_.remove_prefix(end - rest_.data());
    take("L");  // Python 2's long.
  }

  const ArrayStream& input_;
  std::string_view rest_;
  Header header_;
};

Header read_header(const ArrayStream& input) {
  if (const std::string magic = input.read_header(kMagic.size()); magic != kMagic) {
    input.refuse_start(magic);
  }
  const int version = static_cast<std::uint8_t>(input.read_header(2)[0]);
  if (version < 1 || version > 3) {
    input.refuse(fmt::format("it is of npy version {}, and 1 to 3 are known", version));
  }
  std::uint32_t length = 0;
  input.read_header(version == 1 ? 2 : 4).copy(reinterpret_cast<char*>(&length), sizeof(length));
  if (length > kMaxHeaderBytes) {
    input.refuse(
        fmt::format("its header has {} bytes, over the limit of {}", length, kMaxHeaderBytes));
  }
  const std::string text = input.read_header(length);
  return HeaderParser(input, text).parse();
}

std::string header_for(const Tensor& tensor) {
  const auto* code =
      std::ranges::find(kDTypeCodes, tensor.dtype(), [](auto pair) { return pair.second; });
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 size_of(tensor.dtype()) == 1 ? '|' : '<', code->first,
                                 fmt::join(tensor.shape(), ", "), tensor.rank() == 1 ? "," : "");
  const std::size_t unpadded = kMagic.size() + 4 + text.size() + 1;
  text += std::string(kDataAlignment - unpadded % kDataAlignment, ' ') + '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text.size() % 256),
                                       static_cast<char>(text.size() / 256)};
  return std::string(kMagic) + version_and_length + text;
}

}  // namespace

Tensor read_npy(const std::filesystem::path& file, std::uint64_t max_bytes) {
  const ArrayStream input(file, "npy");
  const Header header = read_header(input);
  Tensor stored = input.read_array(header, max_bytes);
  if (!header.fortran_order) return stored;
  Axes order = Dims::iota(stored.rank());
  std::ranges::reverse(order);
  return stored.view({Layout::dense(header.dtype, header.shape, order)}).contiguous();
}

void write_npy(const std::filesystem::path& file, const Tensor& tensor) {
  const Tensor data =
      tensor.dtype() == DType::bf16 ? convert(tensor, DType::f32) : tensor.contiguous();
  const std::string header = header_for(data);
  const std::array pieces{std::as_bytes(std::span(header)), data.read_bytes()};
  write_atomically(file, pieces);
}

}  // namespace graft::io
