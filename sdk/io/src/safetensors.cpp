// A safetensors file is the length of its header in eight bytes, that header, and then the tensors'
// elements with no gaps. Every number is little-endian.
#include <fmt/ranges.h>

#include <cstring>
#include <graft/io.hpp>
#include <nlohmann/json.hpp>

#include "safetensors_header.hpp"

namespace graft::io {
namespace {

using Entry = SafetensorsHeader::Entry;
constexpr std::size_t kLengthBytes = 8;

std::string read_json(const InputFile& file) {
  std::array<char, kLengthBytes + 1> start{};
  file.read(0, std::as_writable_bytes(std::span(start)));
  if (start.back() != '{') {
    const bool is_zip = start[0] == 'P' && start[1] == 'K';
    file.refuse(is_zip ? "not a safetensors file but a zip archive, such as torch.save writes; "
                         "use safetensors.torch.save_file"
                       : "not a safetensors file: it has no JSON header");
  }
  std::uint64_t length = 0;
  std::memcpy(&length, start.data(), kLengthBytes);
  if (length > kMaxHeaderBytes) {
    file.refuse(
        fmt::format("its header has {} bytes, over the limit of {}", length, kMaxHeaderBytes));
  }
  std::string json(length, '\0');
  file.read(kLengthBytes, std::as_writable_bytes(std::span(json)));
  return json;
}

/// The entries, in the order of their offsets, must fill the data exactly.
void check_extents(const InputFile& file, std::span<const Entry> entries, std::uint64_t held) {
  std::uint64_t end = 0;
  for (const Entry& entry : entries) {
    const std::string_view name = std::string_view(entry.name).substr(0, 200);
    const auto first = entry.offsets[0];
    const auto last = entry.offsets[1];
    if (last < first || static_cast<double>(last - first) != entry.data_bytes()) {
      file.refuse(fmt::format("{:?} is {}, but its data_offsets are {} and {}", name, entry.claim(),
                              first, last));
    }
    if (first != end) {
      file.refuse(fmt::format("{:?} {} the data before it", name,
                              first < end ? "overlaps" : "leaves a gap after"));
    }
    end = last;
  }
  if (end != held) {
    file.refuse(fmt::format("{}the header gives {} bytes of data, but {} follow",
                            held < end ? "truncated: " : "", end, held));
  }
}

Tensor read_tensor(const InputFile& file, const Entry& entry, std::uint64_t data_offset) try {
  Tensor tensor(entry.dtype, entry.shape);
  const WriteGuard<std::byte> guard = tensor.overwrite_bytes();
  const std::span data(guard.data(), guard.size());
  file.read(data_offset + entry.offsets[0], data);
  entry.decode(data);
  return tensor;
} catch (const ShapeError& error) {
  file.refuse(error.what());
} catch (const OutOfMemoryError& error) {
  file.refuse(error.what());
}

const auto* code_of(const Tensor& tensor) {
  return std::ranges::find(kSafetensorsDTypes, tensor.dtype(),
                           [](auto pair) { return pair.second; });
}

using Named = std::pair<std::string_view, Tensor>;

/// Padded so that the data is aligned. Written entry by entry, to keep the data's order.
std::string json_for(std::span<const Named> tensors,
                     const std::map<std::string, std::string>& metadata) {
  std::vector<std::string> entries;
  const auto add = [&](std::string_view name, const nlohmann::ordered_json& value) {
    entries.push_back(nlohmann::json(name).dump() + ":" + value.dump());
  };
  if (!metadata.empty()) add(kMetadataKey, metadata);
  std::uint64_t end = 0;
  for (const auto& [name, tensor] : tensors) {
    const std::uint64_t first = std::exchange(end, end + tensor.read_bytes().size());
    add(name, {{"dtype", code_of(tensor)->first},
               {"shape", std::vector(tensor.shape().begin(), tensor.shape().end())},
               {"data_offsets", {first, end}}});
  }
  std::string json = fmt::format("{{{}}}", fmt::join(entries, ","));
  json.resize((json.size() + kLengthBytes - 1) / kLengthBytes * kLengthBytes, ' ');
  return json;
}

}  // namespace

TensorFile read_safetensors(const std::filesystem::path& file) {
  const InputFile input(file);
  const std::string json = read_json(input);
  SafetensorsHeader header = parse_safetensors_header(input, json);
  std::ranges::sort(header.entries, {}, &Entry::offsets);
  const std::uint64_t data_offset = kLengthBytes + json.size();
  check_extents(input, header.entries, input.size() - data_offset);

  TensorFile contents{.metadata = std::move(header.metadata)};
  for (const Entry& entry : header.entries) {
    contents.tensors.emplace(entry.name, read_tensor(input, entry, data_offset));
  }
  return contents;
}

void write_safetensors(const std::filesystem::path& file, const TensorFile& contents,
                       const Precondition& precondition) {
  const auto refusal = [&](std::string_view cause) {
    return FileError(fmt::format("{}: cannot write: {}", file.string(), cause));
  };
  std::vector<Named> tensors;
  for (const auto& [name, tensor] : contents.tensors) {
    if (name == kMetadataKey) throw refusal("the format keeps the name __metadata__ for itself");
    tensors.emplace_back(name, tensor.contiguous());
  }
  // With the widest first, every tensor is aligned for a reader that maps the file.
  std::ranges::stable_sort(tensors, std::greater(),
                           [](const Named& named) { return code_of(named.second); });
  std::string json;
  try {
    json = json_for(tensors, contents.metadata);
  } catch (const nlohmann::json::type_error&) {
    throw refusal("a name or a value of the metadata is not UTF-8");
  }
  const std::uint64_t length = json.size();
  if (length > kMaxHeaderBytes || tensors.size() + contents.metadata.size() >= kMaxHeaderEntries) {
    throw refusal("its header would be too large to read back; split it into several files");
  }
  std::vector<std::span<const std::byte>> pieces{std::as_bytes(std::span(&length, 1)),
                                                 std::as_bytes(std::span(json))};
  for (const Named& named : tensors) {
    pieces.push_back(named.second.read_bytes());
  }
  write_atomically(file, pieces, precondition);
}

}  // namespace graft::io
