// An entry is a line with the binary's hash and the key's length, then the key, then the binary.
#include <fmt/core.h>

#include <fstream>
#include <graft/kernel_source/binary_cache.hpp>
#include <random>

namespace graft::kernel_source {
namespace {

// Far above any real binary; a larger file is damage, and is not worth reading.
constexpr std::uintmax_t kLargestEntry = std::uintmax_t{1} << 28;

std::string hash_of(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>{}(bytes));
}

std::string heading(const std::string& key, std::string_view binary) {
  return fmt::format("{} {}\n{}", hash_of(binary), key.size(), key);
}

}  // namespace

std::optional<std::string> BinaryCache::find(const std::string& key) const {
  if (folder_.empty()) return std::nullopt;
  const std::filesystem::path file = folder_ / hash_of(key);
  const std::size_t heading_size = heading(key, {}).size();
  std::error_code error;
  const std::uintmax_t size = file_size(file, error);
  if (error || size < heading_size || size > kLargestEntry) return std::nullopt;
  std::string entry(size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(entry.data(), std::ssize(entry))) {
    return std::nullopt;
  }
  // A driver may crash on a damaged binary, so none reaches it.
  std::string binary = entry.substr(heading_size);
  if (!entry.starts_with(heading(key, binary))) return std::nullopt;
  return binary;
}

bool BinaryCache::store(const std::string& key, const std::string& binary) const {
  if (folder_.empty()) return false;
  std::error_code error;
  create_directories(folder_, error);
  std::random_device random;
  const std::filesystem::path draft = folder_ / fmt::format("{:08x}{:08x}.new", random(), random());
  std::ofstream stream(draft, std::ios::binary);
  stream << heading(key, binary) << binary;
  stream.close();
  if (stream) rename(draft, folder_ / hash_of(key), error);
  if (stream && !error) return true;
  remove(draft, error);
  return false;
}

}  // namespace graft::kernel_source
