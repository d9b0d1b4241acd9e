#pragma once

#include <filesystem>
#include <graft/graph/array.hpp>

namespace graft::onnx {

namespace detail {
struct Document;
}

/// One axis of an input or output: a fixed size, or an open one that may have a name.
struct Dimension {
  std::optional<std::int64_t> size{};
  std::string name{};
};

/// An input or output, as the model declares it.
struct Port {
  std::string name{};
  DType dtype = DType::f32;
  std::optional<std::vector<Dimension>> shape{};  ///< Nothing if even the rank is open.
};

/// Such as `"image" float32 [batch,3,224,224]`, with control characters escaped.
GRAFT_API std::string to_string(const Port& port);

/// A model, as a function on arrays that compiles, differentiates and routes like any other.
/// Immutable and cheap to copy. It keeps no file open.
class GRAFT_API Model {
 public:
  /// Throws io::FileError for a file that is damaged or over a limit, and UnsupportedError with a
  /// list of every operator, attribute and type in it that Graft lacks.
  static Model load(const std::filesystem::path& file);
  /// Likewise, but large weights stay in their files until a backend needs them, so one that is
  /// packed or uploaded is in memory only once. The files must stay as they are meanwhile: a weight
  /// that is needed from one that has changed or gone is an io::FileError.
  static Model open(const std::filesystem::path& file);
  /// As `load`, from bytes that it does not keep. External data must lie within `folder`, and is
  /// refused if that is empty.
  static Model from_bytes(std::span<const std::byte> bytes,
                          const std::filesystem::path& folder = {});

  /// The inputs that must be given.
  const std::vector<Port>& inputs() const;
  /// The inputs for which the model holds a default.
  const std::vector<Port>& optional_inputs() const;
  const std::vector<Port>& outputs() const;
  /// The files that its external data was read from.
  const std::vector<std::filesystem::path>& external_files() const;

  /// The outputs, in order. `inputs` may go on with optional ones, of which an array that holds
  /// nothing takes its default. Throws ShapeError, with what the model expects, if they do not fit.
  /// If an input's values decide a shape, it must be small and evaluated; `Session` sees to that.
  std::vector<Array> operator()(const std::vector<Array>& inputs) const;

  /// What training would change: the stored float tensors, but not batch statistics, scalars or an
  /// operator's settings. Halves have become float32.
  const std::vector<Array>& weights() const { return weights_; }
  const std::vector<std::string>& weight_names() const;
  /// The same model on other weights of those dtypes and shapes. They may be lazy, or the arguments
  /// of a function that is being compiled or differentiated.
  Model with_weights(std::vector<Array> weights) const;

 private:
  friend class Session;
  explicit Model(std::shared_ptr<const detail::Document> document);

  std::shared_ptr<const detail::Document> document_;
  std::vector<Array> weights_;
};

/// The tensor in a file that holds one TensorProto, as in the model zoo's test data.
GRAFT_API Tensor read_tensor(const std::filesystem::path& file);

}  // namespace graft::onnx
