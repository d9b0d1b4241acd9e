#include "reader/external_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "document.hpp"
#include "reader/message.hpp"

namespace graft::onnx::detail {

std::filesystem::path ExternalData::resolve(std::string_view location) const {
  const auto refuse = [&](std::string_view cause) {
    throw Malformed(fmt::format("its external data {} {}", in_quotes(location), cause));
  };
  if (folder_.empty()) refuse("needs the model's folder; pass that too");
  if (location.empty() || location.contains('\0')) refuse("is no name for a file");
  const std::filesystem::path given = std::filesystem::path(location).lexically_normal();
  if (given.is_absolute() || *given.begin() == "..") refuse("lies outside the model's folder");

  std::error_code error;
  std::filesystem::path file = canonical(folder_ / given, error);
  if (error) refuse(fmt::format("cannot be read ({}); keep it beside the model", error.message()));
  const std::filesystem::path folder = canonical(folder_);
  if (std::ranges::mismatch(folder, file).in1 != folder.end()) {
    refuse("is a link that leaves the model's folder; put the file itself there");
  }
  return file;
}

void ExternalData::claim(std::string_view location, std::uint64_t offset, std::uint64_t bytes) {
  if (bytes == 0) return;
  if (!paths_.contains(location)) paths_.emplace(location, resolve(location));
  const auto [entry, is_new] = files_.try_emplace(paths_.at(location));
  auto& [size, claimed] = entry->second;
  if (is_new) size = io::InputFile(entry->first).size();
  if (offset > size || bytes > size - offset) {
    throw Malformed(
        fmt::format("its external data {} is cut short: it has {} bytes, and a tensor "
                    "needs {} from byte {} on",
                    in_quotes(location), size, bytes, offset));
  }
  // Tied weights may share their bytes, but a small file must not fill the memory.
  constexpr std::uint64_t kMostSharing = 4;
  claimed += bytes;
  if (claimed / kMostSharing > size) {
    throw Malformed(fmt::format("its tensors read the external data {} more than {} times over",
                                in_quotes(location), kMostSharing));
  }
}

std::vector<std::filesystem::path> ExternalData::files() const {
  const auto paths = std::views::keys(files_);
  return {paths.begin(), paths.end()};
}

}  // namespace graft::onnx::detail
