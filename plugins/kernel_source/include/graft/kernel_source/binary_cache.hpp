#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace graft::kernel_source {

/// Compiled programs in a folder, which any number of threads and processes may share. A key holds
/// all that the binary depends on: device, driver, options and source.
class BinaryCache {
 public:
  /// An empty path keeps nothing.
  explicit BinaryCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Nothing if the entry is missing, unreadable, damaged or another key's.
  std::optional<std::string> find(const std::string& key) const;

  /// Replaces the entry in one step. False if it cannot be written.
  bool store(const std::string& key, const std::string& binary) const;

  const std::filesystem::path& folder() const { return folder_; }

 private:
  std::filesystem::path folder_;
};

}  // namespace graft::kernel_source
