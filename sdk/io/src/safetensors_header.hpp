// The JSON with which a safetensors file starts.
#pragma once

#include <graft/io/file.hpp>
#include <map>

#include "elements.hpp"

namespace graft::io {

/// From the narrowest to the widest, in the format's own order.
inline constexpr std::pair<std::string_view, DType> kSafetensorsDTypes[] = {
    {"BOOL", DType::boolean}, {"U8", DType::u8},   {"I8", DType::i8},     {"I16", DType::i16},
    {"U16", DType::u16},      {"F16", DType::f16}, {"BF16", DType::bf16}, {"I32", DType::i32},
    {"U32", DType::u32},      {"F32", DType::f32}, {"F64", DType::f64},   {"I64", DType::i64},
    {"U64", DType::u64}};

inline constexpr std::string_view kMetadataKey = "__metadata__";

// The largest published models have some 100,000 tensors, spread over many files. At these limits
// a header is still read within a second.
inline constexpr std::uint64_t kMaxHeaderBytes = 32 << 20;
inline constexpr std::size_t kMaxHeaderEntries = 200'000;

struct SafetensorsHeader {
  struct Entry : ArrayHeader {
    std::string name;
    std::vector<std::uint64_t> offsets;  ///< Of its first byte, and of the one after its last.
  };

  std::vector<Entry> entries;
  std::map<std::string, std::string> metadata;
};

/// Checks each entry's form, but not whether the entries fit together.
SafetensorsHeader parse_safetensors_header(const InputFile& file, std::string_view json);

}  // namespace graft::io
