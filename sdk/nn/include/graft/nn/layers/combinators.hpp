// Layers made of layers. The parts of a list have the scopes "0", "1" and so on, unless `named`.
#pragma once

#include <graft/nn/layer.hpp>

namespace graft::nn {

/// Each layer in turn.
Layer sequence(std::vector<Layer> layers);

/// Each branch on the same input, with the results joined along an axis, which counts the batch.
Layer concatenate(std::vector<Layer> branches, std::int64_t axis = 1);

enum class Merging { sum, mean, product, max };

/// Each branch on the same input, with the results, which need one shape, combined elementwise.
Layer merge(std::vector<Layer> branches, Merging merging = Merging::sum);

/// x + body(x). The body has this layer's scope.
Layer residual(Layer body);
/// shortcut(x) + body(x), for a body that changes the shape. The shortcut has the scope "shortcut",
/// unless it is named.
Layer residual(Layer body, Layer shortcut);

/// The filters of an inception block's convolutions.
struct InceptionFilters {
  std::int64_t ones;                   ///< 1 x 1.
  std::int64_t before_threes, threes;  ///< 1 x 1, then 3 x 3.
  std::int64_t before_fives, fives;    ///< 1 x 1, then 5 x 5.
  std::int64_t pooled;                 ///< 1 x 1, after a 3 x 3 max pooling.
};

/// GoogLeNet's block: four branches that keep the image's size, joined along the channels. A ReLU
/// follows each convolution.
Layer inception(const InceptionFilters& filters);

/// The layer, with parameters that training leaves alone.
Layer frozen(const Layer& layer);
/// The layer, in evaluation mode even while the network trains.
Layer evaluating(const Layer& layer);

}  // namespace graft::nn
