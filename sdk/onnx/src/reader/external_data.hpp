#pragma once

#include <graft/io/file.hpp>
#include <map>
#include <vector>

namespace graft::onnx::detail {

/// The files beside a model that hold its tensors. None may lie outside its folder.
class ExternalData {
 public:
  explicit ExternalData(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Throws unless the file is allowed and has these bytes.
  void claim(std::string_view location, std::uint64_t offset, std::uint64_t bytes);
  /// Of a location that has been claimed.
  const std::filesystem::path& file_at(std::string_view location) const {
    return paths_.at(location);
  }
  /// Those that have been claimed.
  std::vector<std::filesystem::path> files() const;

 private:
  struct Usage {
    std::uint64_t size = 0;
    std::uint64_t claimed = 0;
  };

  std::filesystem::path resolve(std::string_view location) const;

  std::filesystem::path folder_;
  std::map<std::string_view, std::filesystem::path> paths_;
  std::map<std::filesystem::path, Usage> files_;
};

}  // namespace graft::onnx::detail
