// Tensors from files.
#pragma once

#include <filesystem>
#include <graft/core/tensor.hpp>

namespace graft::io {

/// A file cannot be read, or is not what its format requires. The text starts with its path.
class GRAFT_API FileError : public Error {
 public:
  using Error::Error;
};

/// The most data that `read_idx` accepts unless told otherwise: 8 GiB, which holds MNIST8M.
inline constexpr std::uint64_t kMaxIdxBytes = std::uint64_t{8} << 30;

/// The array in an IDX file, the format of MNIST, whether gzipped or not. Its dtype is the file's:
/// uint8, int8, int16, int32, float32 or float64. Throws FileError for a damaged file, for more
/// than `max_bytes` of data, and for more than 64 MiB that unpack to over 100 times the file's
/// size.
GRAFT_API Tensor read_idx(const std::filesystem::path& file,
                          std::uint64_t max_bytes = kMaxIdxBytes);

}  // namespace graft::io
