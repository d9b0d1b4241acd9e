#include "reader/tensors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "reader/external_data.hpp"
#include "reader/kept_file.hpp"
#include "reader/message.hpp"

namespace graft::onnx::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX's raw data is little-endian");

enum TensorField : std::uint32_t {
  kDims = 1,
  kDataType = 2,
  kSegment = 3,
  kFloatData = 4,
  kInt32Data = 5,
  kInt64Data = 7,
  kName = 8,
  kRawData = 9,
  kDoubleData = 10,
  kUint64Data = 11,
  kExternalData = 13,
  kDataLocation = 14,
};

struct ElementType {
  std::string_view name;
  std::optional<DType> dtype{};
};

/// By code.
// clang-format off
constexpr ElementType kTypes[] = {
    {"UNDEFINED"}, {"FLOAT", DType::f32}, {"UINT8", DType::u8}, {"INT8", DType::i8},
    {"UINT16", DType::u16}, {"INT16", DType::i16}, {"INT32", DType::i32}, {"INT64", DType::i64},
    {"STRING"}, {"BOOL", DType::boolean}, {"FLOAT16", DType::f16}, {"DOUBLE", DType::f64},
    {"UINT32", DType::u32}, {"UINT64", DType::u64}, {"COMPLEX64"}, {"COMPLEX128"},
    {"BFLOAT16", DType::bf16}, {"FLOAT8E4M3FN"}, {"FLOAT8E4M3FNUZ"}, {"FLOAT8E5M2"},
    {"FLOAT8E5M2FNUZ"}, {"UINT4"}, {"INT4"}, {"FLOAT4E2M1"}, {"FLOAT8E8M0"}, {"UINT2"}, {"INT2"},
    {"FLOAT6E2M3"}, {"FLOAT6E3M2"}};
// clang-format on

std::uint64_t byte_count(std::string_view text) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || end != text.data() + text.size()) {
    throw Malformed(fmt::format("{} is no offset or length of external data", in_quotes(text)));
  }
  return count;
}

void read_external_entry(Message entry, StoredTensor& tensor) {
  std::string_view key;
  std::string_view value;
  while (entry.next()) {
    (entry.field() == 1 ? key : value) = entry.bytes();
  }
  if (key == "location") tensor.location = value;
  if (key == "offset") tensor.offset = byte_count(value);
  if (key == "length") tensor.length = byte_count(value);
}

DType dtype_of(const StoredTensor& tensor) { return dtype_for(tensor.type).value(); }

std::uint64_t bytes_of(const StoredTensor& tensor) {
  return element_count(tensor.shape) * size_of(dtype_of(tensor));
}

[[noreturn]] void refuse_size(const StoredTensor& tensor) {
  throw Malformed(fmt::format("the data of the tensor {} is not that of {} {}",
                              in_quotes(tensor.name), name_of(dtype_of(tensor)),
                              to_string(tensor.shape)));
}

/// Before any memory is taken, so that a small file cannot ask for much.
void check_size(const StoredTensor& tensor, ExternalData& external) {
  const std::uint64_t bytes = bytes_of(tensor);
  if (tensor.is_external) {
    if (tensor.length.value_or(bytes) != bytes) refuse_size(tensor);
    external.claim(tensor.location, tensor.offset, bytes);
  } else if (tensor.raw ? tensor.raw->size() != bytes
                        : element_count(tensor.shape) > std::ssize(tensor.message)) {
    refuse_size(tensor);
  }
}

/// Narrow integers, bools and the bits of halves are stored in wider integers.
void read_typed_fields(const StoredTensor& tensor, std::span<std::byte> target) {
  const DType dtype = dtype_of(tensor);
  const auto append = [&](auto value) {
    if (target.empty()) refuse_size(tensor);
    std::memcpy(target.data(), &value, std::min(sizeof(value), size_of(dtype)));
    target = target.subspan(size_of(dtype));
  };
  for (Message message(tensor.message); message.next();) {
    const std::uint32_t field = message.field();
    if (dtype == DType::f32) {
      if (field == kFloatData) message.each<float>(append);
    } else if (dtype == DType::f64) {
      if (field == kDoubleData) message.each<double>(append);
    } else if (field == kInt32Data || field == kInt64Data || field == kUint64Data) {
      message.each<std::int64_t>(append);
    }
  }
  if (!target.empty()) refuse_size(tensor);
}

/// Of a tensor whose bytes lie in a file.
std::uint64_t offset_of(const StoredTensor& tensor, const Source& source) {
  return tensor.raw && !tensor.is_external ? tensor.raw->data() - source.bytes.data()
                                           : tensor.offset;
}

void read_bytes(const StoredTensor& tensor, const Source& source, const ExternalData& external,
                std::span<std::byte> target) {
  if (tensor.is_external) {
    // A model may have a file for each tensor, which are too many to hold open.
    if (!target.empty())
      io::InputFile(external.file_at(tensor.location)).read(tensor.offset, target);
  } else if (!tensor.raw) {
    read_typed_fields(tensor, target);
  } else if (source.file) {
    // Through the mapping, the file's pages would count towards the process's memory too.
    source.file->read(offset_of(tensor, source), target);
  } else {
    std::ranges::copy(std::as_bytes(std::span(*tensor.raw)), target.begin());
  }
}

/// A table is several times quicker than converting each, where the CPU's instruction is not used.
template <class Half>
const std::vector<float>& every_value() {
  static const std::vector<float> values = [] {
    std::vector<float> all(1 << 16);
    for (std::size_t bits = 0; bits < all.size(); ++bits) {
      all[bits] = static_cast<float>(std::bit_cast<Half>(static_cast<std::uint16_t>(bits)));
    }
    return all;
  }();
  return values;
}

/// Turns the halves at the start of the memory into floats that fill it.
void widen_in_place(DType half, std::span<std::byte> memory) {
  const auto& values = half == DType::f16 ? every_value<Float16>() : every_value<BFloat16>();
  for (std::size_t i = memory.size() / sizeof(float); i-- > 0;) {
    std::uint16_t bits = 0;
    std::memcpy(&bits, &memory[i * sizeof(bits)], sizeof(bits));
    std::memcpy(&memory[i * sizeof(float)], &values[bits], sizeof(float));
  }
}

/// Turns the file's bytes, at the start of the memory, into the values that fill it.
void decode(DType stored, DType wanted, std::span<std::byte> memory) {
  if (stored != wanted) widen_in_place(stored, memory);
  if (stored != DType::boolean) return;
  std::ranges::replace_if(
      memory, [](std::byte value) { return value != std::byte{0}; }, std::byte{1});
}

/// A tensor that is read from its file when it is needed, or nothing if it should be read now.
Tensor deferred(const StoredTensor& tensor, DType dtype, const Source& source,
                const ExternalData& external) {
  // Below this, opening the file again costs more than reading the tensor.
  constexpr std::uint64_t kLeastBytes = 16 << 10;
  const std::uint64_t bytes = bytes_of(tensor);
  if (!source.defers || bytes < kLeastBytes || (!tensor.is_external && !tensor.raw)) return {};
  const KeptFile file(tensor.is_external ? external.file_at(tensor.location) : source.file->path());
  if (!file.is_settled()) return {};
  return Tensor::deferred(dtype, tensor.shape,
                          [=, offset = offset_of(tensor, source),
                           stored = dtype_of(tensor)](std::span<std::byte> memory) {
                            file.read(offset, memory.first(bytes));
                            decode(stored, dtype, memory);
                          });
}

}  // namespace

std::optional<DType> dtype_for(std::int64_t code) {
  return code >= 0 && code < std::ssize(kTypes) ? kTypes[code].dtype : std::nullopt;
}

std::string type_name(std::int64_t code) {
  return code >= 0 && code < std::ssize(kTypes) ? std::string(kTypes[code].name)
                                                : fmt::format("number {}", code);
}

StoredTensor::StoredTensor(std::string_view bytes) : message(bytes) {
  const auto add_axis = [&](std::int64_t extent) {
    too_many_axes = shape.size() == kMaxRank;
    if (!too_many_axes) shape.push_back(extent);
  };
  for (Message fields(bytes); fields.next();) {
    const std::uint32_t field = fields.field();
    if (field == kDims) fields.each<std::int64_t>(add_axis);
    if (field == kDataType) type = fields.integer();
    if (field == kName) name = fields.bytes();
    if (field == kRawData) raw = fields.bytes();
    if (field == kExternalData) read_external_entry(Message(fields.bytes()), *this);
    if (field == kDataLocation) is_external = fields.integer() == 1;
    if (field == kSegment) throw Malformed("a tensor is stored in segments; save it whole");
  }
}

Data read_data(std::span<const StoredTensor> stored, const Source& source, bool widen) {
  constexpr std::int64_t kAlignment = Operand::kFullAlignment;
  ExternalData external(source.folder);
  std::vector<Layout> layouts;
  std::vector<Tensor> tensors;
  std::vector<std::int64_t> offsets{0};
  for (const StoredTensor& tensor : stored) {
    check_size(tensor, external);
    const DType dtype = widen && is_half(dtype_of(tensor)) ? DType::f32 : dtype_of(tensor);
    layouts.push_back(Layout::dense(dtype, tensor.shape));
    tensors.push_back(deferred(tensor, dtype, source, external));
    const std::int64_t bytes = tensors.back() ? 0 : layouts.back().size() * size_of(dtype);
    offsets.push_back(offsets.back() + (bytes + kAlignment - 1) / kAlignment * kAlignment);
  }

  // One block gets huge pages, whose few faults make most of a quick load.
  const auto block = std::make_shared<Tensor>(DType::u8, Shape{offsets.back()});
  const WriteGuard<std::byte> memory = block->overwrite_bytes();
  for (std::size_t i = 0; i < stored.size(); ++i) {
    if (tensors[i]) continue;
    const std::span target(memory.data() + offsets[i],
                           layouts[i].size() * size_of(layouts[i].dtype));
    read_bytes(stored[i], source, external, target.first(bytes_of(stored[i])));
    decode(dtype_of(stored[i]), layouts[i].dtype, target);
    tensors[i] = target.empty() ? Tensor::zeros(layouts[i].dtype, layouts[i].shape)
                                : Tensor::wrap(layouts[i], target.data(), false, block);
    tensors[i].freeze();
  }
  return {std::move(tensors), external.files()};
}

}  // namespace graft::onnx::detail
