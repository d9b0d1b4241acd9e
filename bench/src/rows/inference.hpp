// An ONNX model as a row's work.
#pragma once

#include <graft/onnx.hpp>

#include "row.hpp"

namespace bench {

/// The relative error at which two runtimes' outputs of a model count as different.
inline constexpr double kModelTolerance = 1e-4;

struct Inference {
  const char* title;
  const char* file;
  std::int64_t batch = 1;
  std::int64_t tokens = 0;  ///< Zero for a model of images.

  std::string name() const;
  /// An image, or token ids and their mask.
  std::vector<graft::Tensor> inputs() const;
};

using Loader = graft::onnx::Model (*)(const std::filesystem::path&);

/// Loads a model, and gives a function that runs it and returns its output.
std::function<graft::Array()> loaded(const graft::Runtime& runtime,
                                     const std::filesystem::path& file,
                                     const std::vector<graft::Tensor>& tensors,
                                     Loader load = graft::onnx::Model::open);

/// Each run ends with the output in the host's memory.
Runner runner_for(const std::function<graft::Array()>& run);

}  // namespace bench
