// A model's tensors: first what the file says of each, and then, once all is known to be in order,
// their data.
#pragma once

#include <graft/io/file.hpp>

#include "document.hpp"

namespace graft::onnx::detail {

/// The dtype for one of ONNX's codes, if Graft has it.
std::optional<DType> dtype_for(std::int64_t code);
/// ONNX's name for any code, such as "FLOAT8E5M2".
std::string type_name(std::int64_t code);

/// A TensorProto. The views are of the model's bytes.
struct StoredTensor {
  explicit StoredTensor(std::string_view bytes);

  std::string_view message;
  std::string_view name;
  std::int64_t type = 0;
  Shape shape;
  bool too_many_axes = false;
  std::optional<std::string_view> raw;

  bool is_external = false;
  std::string_view location;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> length;
};

/// Where a model's bytes come from.
struct Source {
  std::string_view bytes;
  io::InputFile* file = nullptr;  ///< Of which `bytes` is the mapping, if any.
  std::filesystem::path folder{};
  bool defers = false;  ///< Whether large tensors stay in their files until they are needed.
};

struct Data {
  std::vector<Tensor> tensors;
  std::vector<std::filesystem::path> external_files;
};

/// The tensors' data, frozen, with halves as float32 if `widen` is set.
Data read_data(std::span<const StoredTensor> stored, const Source& source, bool widen);

}  // namespace graft::onnx::detail
