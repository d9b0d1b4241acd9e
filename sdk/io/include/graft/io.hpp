// Tensors to and from files. Readers give contiguous tensors in the host's byte order, and throw
// FileError for anything that is damaged or over a limit. Writers replace a file atomically.
#pragma once

#include <graft/core/tensor.hpp>
#include <graft/io/file.hpp>
#include <map>

namespace graft::io {

/// The most data that `read_idx` and `read_npy` accept unless told otherwise.
inline constexpr std::uint64_t kMaxArrayBytes = std::uint64_t{64} << 30;

/// The array in an IDX file, the format of MNIST, whether gzipped or not. Its dtype is the file's:
/// uint8, int8, int16, int32, float32 or float64. More than 64 MiB that unpack to over 100 times
/// the file's size are refused.
GRAFT_API Tensor read_idx(const std::filesystem::path& file,
                          std::uint64_t max_bytes = kMaxArrayBytes);

/// Likewise for NumPy's npy, of any version, byte order and axis order.
GRAFT_API Tensor read_npy(const std::filesystem::path& file,
                          std::uint64_t max_bytes = kMaxArrayBytes);

/// NumPy has no bfloat16, so that is written as float32, which holds it exactly.
GRAFT_API void write_npy(const std::filesystem::path& file, const Tensor& tensor);

/// What a safetensors file holds. Names and metadata are UTF-8.
struct TensorFile {
  std::map<std::string, Tensor> tensors{};
  std::map<std::string, std::string> metadata{};
};

GRAFT_API TensorFile read_safetensors(const std::filesystem::path& file);
GRAFT_API void write_safetensors(const std::filesystem::path& file, const TensorFile& contents,
                                 const Precondition& precondition = {});

/// The same values in another dtype; the tensor itself if it has that one. A float may be rounded
/// to a narrower float. Any other change of value, overflow included, throws ShapeError.
GRAFT_API Tensor convert(const Tensor& tensor, DType dtype);

}  // namespace graft::io
