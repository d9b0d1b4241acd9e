// Arrays into and out of a safetensors file, with the checks that weights and checkpoints share.
#pragma once

#include <graft/graph/array.hpp>
#include <graft/io.hpp>

namespace graft::nn::detail {

/// The key of a checkpoint's metadata that holds its format's version.
inline constexpr const char* kVersionKey = "graft.checkpoint";

/// Names of an optimiser's memory start with this, after their trainer's prefix.
inline constexpr const char* kOptimizerPrefix = "optimizer.";

[[noreturn]] void refuse(const std::filesystem::path& file, std::string_view cause);

/// Throws if a value is not finite.
void write_finite(const std::filesystem::path& file, io::TensorFile contents,
                  const io::Precondition& precondition);

/// A file's arrays, which are taken one by one.
class StoredArrays {
 public:
  explicit StoredArrays(std::filesystem::path file);

  const std::map<std::string, std::string>& metadata() const { return contents_.metadata; }
  bool is_checkpoint() const { return metadata().contains(kVersionKey); }

  /// The array of this name, in the model's dtype. Throws unless it has the model's shape.
  Array take(const std::string& name, const Array& model);
  /// The names that have not been taken.
  std::vector<std::string> rest() const;
  /// Throws, if there are any, that the network has no place for them.
  void refuse_extra(const std::vector<std::string>& names, std::string_view remedy) const;

  [[noreturn]] void refuse(std::string_view cause) const { detail::refuse(file_, cause); }

 private:
  std::filesystem::path file_;
  io::TensorFile contents_;
};

}  // namespace graft::nn::detail
