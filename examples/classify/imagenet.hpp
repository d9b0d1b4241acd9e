// An image as the classifiers that were trained on ImageNet take it.
#pragma once

#include <stb/stb_image.h>

#include <graft/graph.hpp>

/// The matrix that smoothly scales the middle `span` of `count` pixels to 224.
inline graft::Array scaling(int count, double span) {
  using namespace graft;
  const Array centres = (arange(224, DType::f32) - 111.5) * (span / 224) + (count - 1) / 2.0;
  const Array distances = abs(expand_dims(centres, 1) - arange(count, DType::f32));
  const Array weights = maximum(1 - distances / std::max(span / 224, 1.0), 0);
  return weights / sum(weights, 1, true);
}

/// The middle of a JPEG or PNG, as standardised floats [1, 3, 224, 224].
inline graft::Array load_image(const std::string& file) {
  using namespace graft;
  int width = 0;
  int height = 0;
  const std::shared_ptr<stbi_uc> data(stbi_load(file.c_str(), &width, &height, nullptr, 3),
                                      stbi_image_free);
  if (!data) throw Error(file + ": " + stbi_failure_reason());
  const Array bytes(
      Tensor::wrap(Layout::dense(DType::u8, {height, width, 3}), data.get(), false, data));

  const double span = 0.875 * std::min(width, height);
  const Array planes = transpose(cast(bytes, DType::f32) / 255, {2, 0, 1});
  const Array cropped =
      matmul(scaling(height, span), matmul(planes, transpose(scaling(width, span))));
  return (cropped - Array::from({1, 3, 1, 1}, {0.485F, 0.456F, 0.406F})) /
         Array::from({1, 3, 1, 1}, {0.229F, 0.224F, 0.225F});
}
