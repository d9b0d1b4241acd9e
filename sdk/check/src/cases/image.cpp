#include <fmt/core.h>

#include <algorithm>
#include <graft/capabilities/convolution.hpp>
#include <graft/capabilities/pool.hpp>

#include "generators.hpp"
#include "random.hpp"

namespace graft::check {
namespace {

constexpr unsigned kTuned = kDense | kLayouts;
// How many windows are drawn at random for each capability and dtype.
constexpr int kRandomWindows = 24;

/// A window over an image.
struct Sliding {
  std::string label;
  unsigned coverage;
  Shape x;
  Shape taps;
  Window window{};
};

struct Layer : Sliding {
  std::int64_t filters;
  std::int64_t groups = 1;
  bool only_filter_gradient = false;
};

Window window_of(std::int64_t stride, std::int64_t padding, std::int64_t dilation = 1) {
  Window window;
  std::ranges::fill(window.stride, stride);
  std::ranges::fill(window.dilation, dilation);
  std::ranges::fill(window.pad_before, padding);
  std::ranges::fill(window.pad_after, padding);
  return window;
}

constexpr Window kUneven{{2, 3, 1}, {2, 1, 2}, {0, 2, 1}, {3, 1, 0}};

std::string describe(const Sliding& sliding) {
  const auto text = [&](const std::int64_t* values) {
    return to_string(Dims(std::span(values, sliding.taps.size())));
  };
  const Window& window = sliding.window;
  return fmt::format("taps {}, stride {}, dilation {}, padding {} before and {} after",
                     to_string(sliding.taps), text(window.stride), text(window.dilation),
                     text(window.pad_before), text(window.pad_after));
}

Sliding random_sliding(int number, std::int64_t channels, Random& random) {
  Sliding sliding{fmt::format("random{}", number), kTuned, {random.whole(1, 3), channels}, {}};
  Window& window = sliding.window;
  const int rank = 1 + number % GRAFT_MAX_SPATIAL_RANK;
  for (int i = 0; i < rank; ++i) {
    sliding.taps.push_back(random.whole(1, 6 - rank));
    window.stride[i] = random.chance(0.5) ? 1 : random.whole(2, 3);
    window.dilation[i] = random.chance(0.7) ? 1 : 2;
    window.pad_before[i] = random.whole(0, 2);
    window.pad_after[i] = random.whole(0, 2);
    const std::int64_t reach = (sliding.taps[i] - 1) * window.dilation[i] + 1;
    const std::int64_t least = reach - window.pad_before[i] - window.pad_after[i];
    sliding.x.push_back(std::max<std::int64_t>(least, 1) + random.whole(0, 36 / rank / rank));
  }
  return sliding;
}

/// One with enough channels to fill vectors: in a single group, a few, or very many.
Layer random_wide_layer(int number, Random& random) {
  const std::int64_t width = std::array{36, 14, 3, 1}[number % 4];
  const std::int64_t groups = std::max<std::int64_t>(random.whole(17, 35) / width, 1);
  const auto draw = [&] { return groups * random.whole((width + 1) / 2, width); };
  Layer layer{random_sliding(number, draw(), random), draw(), groups};
  layer.coverage = kDense;
  return layer;
}

std::vector<Layer> layers_for(DType dtype, std::uint64_t seed) {
  const Window same = window_of(1, 1);
  std::vector<Layer> all{{{"3x3", kEverything, {2, 5, 9, 11}, {3, 3}, same}, 7}};
  if (is_half(dtype)) return all;
  all.insert(
      all.end(),
      {
          {{"1d", kEverything, {2, 3, 41}, {5}, window_of(1, 2)}, 6},
          {{"3d", kEverything, {2, 3, 5, 6, 7}, {3, 2, 3}, same}, 5},
          {{"uneven", kEverything, {2, 6, 11, 13}, {2, 3}, kUneven}, 9, 3},
          {{"5x5_one_channel", kTuned, {5, 1, 28, 28}, {5, 5}}, 10},
          {{"one_channel_stride2", kTuned, {3, 1, 41, 37}, {3, 4}, window_of(2, 0)}, 10},
          {{"5x5", kTuned | kThreads, {5, 10, 12, 12}, {5, 5}}, 16},
          {{"5x5_few_filters", kTuned, {4, 2, 30, 22}, {5, 5}}, 9},
          {{"1x1", kTuned | kViews, {2, 35, 7, 9}, {1, 1}}, 67},
          {{"1x1_stride2", kTuned, {2, 32, 9, 8}, {1, 1}, window_of(2, 0)}, 48},
          {{"1x1_padded", kTuned, {1, 3, 4, 5}, {1, 1}, window_of(1, 2)}, 4},
          {{"3x3_stride2", kTuned, {2, 17, 12, 11}, {3, 3}, window_of(2, 1)}, 33},
          {{"3x3_dilated", kTuned, {2, 8, 12, 11}, {3, 3}, window_of(1, 2, 2)}, 16},
          {{"7x7_stride2", kTuned, {1, 3, 25, 27}, {7, 7}, window_of(2, 3)}, 32},
          // More filters than a vector holds, on few channels. Some windows hold only padding.
          {{"5x5_stride2", kEverything, {2, 6, 27, 13}, {5, 5}, window_of(2, 2)}, 67},
          {{"few_channels_wide_padding", kTuned, {2, 4, 5, 6}, {2, 3}, window_of(1, 3)}, 21},
          {{"few_filters_stride3", kTuned, {2, 37, 10, 11}, {2, 3}, kUneven}, 5},
          {{"whole_image", kTuned, {3, 6, 5, 4}, {5, 4}}, 19},
          {{"depthwise", kTuned | kViews, {2, 35, 9, 20}, {3, 3}, same}, 35, 35},
          {{"depthwise_5x5_stride2", kTuned, {2, 16, 13, 13}, {5, 5}, window_of(2, 2)}, 16, 16},
          {{"depthwise_stride2", kTuned, {2, 21, 9, 27}, {3, 3}, window_of(2, 1)}, 21, 21},
          {{"depthwise_stride2_even", kTuned, {1, 16, 6, 20}, {3, 3}, window_of(2, 1)}, 16, 16},
          {{"depthwise_5x5", kTuned, {1, 17, 6, 17}, {5, 5}, window_of(1, 2)}, 17, 17},
          {{"depthwise_7x7", kTuned, {1, 20, 9, 10}, {7, 7}, window_of(1, 3)}, 20, 20},
          {{"depthwise_narrow", kTuned, {2, 16, 5, 2}, {7, 7}, window_of(1, 3)}, 16, 16},
          {{"depthwise_unpadded", kTuned, {1, 16, 7, 12}, {3, 3}}, 16, 16},
          {{"depthwise_wide_padding", kTuned, {1, 16, 4, 9}, {3, 3}, window_of(1, 3)}, 16, 16},
          {{"depthwise_uneven", kTuned | kThreads, {2, 19, 12, 43}, {2, 4}, kUneven}, 19, 19},
          {{"depthwise_stride_past_image", kTuned, {2, 24, 4, 3}, {1, 5}, window_of(4, 3)}, 24, 24},
          {{"depthwise_large_planes", kEverything, {1, 32, 29, 30}, {3, 3}, same}, 32, 32},
          {{"depthwise_1d", kTuned, {3, 17, 37}, {7}, window_of(3, 4)}, 17, 17},
          {{"depthwise_3d", kTuned, {1, 18, 4, 5, 6}, {3, 2, 3}, same}, 18, 18},
          {{"depthwise_multiplier", kTuned, {2, 5, 8, 7}, {3, 3}, same}, 15, 5},
          {{"groups", kTuned, {2, 32, 6, 7}, {3, 3}, same}, 40, 2},
          // Groups that share a vector, fill it unevenly, or take several.
          {{"groups_of_4", kEverything, {2, 36, 7, 19}, {3, 3}, same}, 36, 9},
          {{"groups_of_3_to_2", kTuned, {2, 33, 10, 21}, {3, 3}, window_of(2, 1)}, 22, 11},
          {{"groups_of_2_to_7", kTuned, {1, 18, 9, 13}, {2, 3}, kUneven}, 63, 9},
          {{"groups_in_part_of_a_vector", kTuned | kViews, {2, 12, 7, 11}, {3, 3}, same}, 12, 4},
          {{"depthwise_few_channels", kTuned, {2, 9, 8, 13}, {3, 3}, window_of(2, 1)}, 9, 9},
          {{"groups_1x1", kTuned, {2, 24, 5, 11}, {1, 1}}, 24, 6},
          {{"groups_of_28", kTuned | kViews, {2, 56, 8, 18}, {3, 3}, window_of(2, 1)}, 56, 2},
          {{"groups_many_weights", kTuned, {1, 256, 3, 4}, {3, 3}, same}, 256, 8},
          {{"3x3_many_channels", kTuned, {1, 130, 5, 6}, {3, 3}, same}, 70},
          // Enough work for Winograd's method, with patches and vectors that are cut short.
          {{"3x3_ragged", kEverything, {2, 19, 15, 11}, {3, 3}, same}, 37},
          {{"3x3_unpadded", kTuned, {1, 32, 21, 26}, {3, 3}}, 16},
          {{"3x3_wide_padding", kTuned, {3, 24, 5, 6}, {3, 3}, window_of(1, 3)}, 21},
          {{"3x3_small_images", kTuned, {37, 33, 2, 2}, {3, 3}, same}, 67},
          {{"many_channels_uneven", kEverything, {2, 49, 9, 12}, {2, 3}, kUneven}, 67},
          {{"many_channels_stride2", kTuned, {5, 48, 19, 17}, {3, 3}, window_of(2, 1)}, 48},
          // Channels and filters that are a few past whole vectors.
          {{"stray_filters", kTuned | kViews, {2, 67, 7, 9}, {2, 3}, window_of(2, 1)}, 34},
          {{"stray_filters_of_eight", kTuned, {2, 67, 7, 9}, {2, 3}, window_of(2, 1)}, 42},
          {{"stray_filter_whole_channels", kTuned, {1, 64, 6, 5}, {3, 2}, same}, 81},
          {{"stray_channels", kTuned, {1, 35, 8, 7}, {3, 3}, window_of(2, 1)}, 72},
          // Most taps meet only padding.
          {{"many_channels_one_pixel", kTuned, {2, 20, 1, 1}, {3, 3}, same}, 40},
          {{"many_pixels_stride2", kTuned, {3, 13, 39, 41}, {3, 3}, window_of(2, 1)}, 30},
          {{"large_batch", kTuned, {67, 4, 8, 8}, {3, 3}}, 8},
          // Enough small images to fill vectors, with channels that would not.
          {{"many_images", kTuned | kViews | kThreads, {67, 10, 7, 8}, {5, 4}}, 6},
          {{"many_images_uneven", kTuned, {70, 7, 6, 9}, {3, 3}, kUneven}, 11},
          {{"many_images_3d", kDense, {64, 5, 3, 4, 5}, {2, 3, 3}, same}, 5},
          {{"large_image", kTuned, {1, 3, 70, 131}, {3, 3}, same}, 5},
      });
  // The reference takes a tenth of a second over this one.
  if (dtype == DType::f32) {
    all.push_back({{"3x3_large", kTuned, {2, 64, 14, 14}, {3, 3}, same}, 64});
    // Images that outgrow a core's caches. Long strides keep the arithmetic short.
    all.push_back({{"beyond_caches", kDense, {1, 32, 190, 180}, {2, 2}, window_of(5, 1)}, 20});
    all.push_back(
        {{"depthwise_beyond_caches", kDense, {1, 16, 270, 250}, {3, 3}, window_of(5, 1)}, 16, 16});
  }
  Random random(seed, label_of(dtype, "convolution"));
  for (int i = 0; i < kRandomWindows; ++i) {
    const std::int64_t groups = random.chance(0.6) ? 1 : random.whole(2, 3);
    const std::int64_t channels = groups * random.whole(1, 6);
    all.push_back({random_sliding(i, channels, random), groups * random.whole(1, 9), groups});
  }
  for (int i = kRandomWindows; i < kRandomWindows * 3 / 2; ++i) {
    all.push_back(random_wide_layer(i, random));
  }
  return all;
}

/// Adds the convolution and both its gradients. `values` fill the first operand of each.
void add_layer(Trials& trials, DType dtype, const Layer& layer, const Values& values) {
  const Convolution::Params params{layer.window, layer.groups};
  Shape w{layer.filters, layer.x[1] / layer.groups};
  for (const std::int64_t taps : layer.taps) {
    w.push_back(taps);
  }
  const Shape y = Convolution::output_shape(params, layer.x, w);
  const auto trial = [&](const Shape& a, const Shape& b, const Shape& result, std::int64_t terms) {
    Accuracy accuracy = Accuracy::of_sum(terms);
    accuracy.allows_transform = true;
    return Trial{label_of(dtype, layer.label),
                 {{dtype, a, values}, {dtype, b}, {dtype, result}},
                 accuracy,
                 layer.coverage,
                 fmt::format("{}, groups {}", describe(layer), layer.groups)};
  };
  const std::int64_t weights = element_count(w);
  if (!layer.only_filter_gradient) {
    trials.add<Convolution>(params, trial(layer.x, w, y, weights / layer.filters));
    trials.add<ConvolutionDataGradient>(params, trial(y, w, layer.x, weights / layer.x[1]));
  }
  trials.add<ConvolutionFilterGradient>(params,
                                        trial(layer.x, y, w, element_count(y) / layer.filters));
}

std::vector<Sliding> pools_for(DType dtype, std::uint64_t seed) {
  const Window halving = window_of(2, 0);
  std::vector<Sliding> all{{"2x2", kEverything, {3, 10, 24, 24}, {2, 2}, halving},
                           {"3x3_stride2", kEverything, {2, 19, 11, 37}, {3, 3}, window_of(2, 1)}};
  if (is_half(dtype)) return all;
  all.insert(all.end(),
             {
                 {"2x2_odd", kTuned | kViews, {2, 35, 7, 71}, {2, 2}, halving},
                 {"2x2_small", kTuned, {5, 16, 8, 8}, {2, 2}, halving},
                 {"2x2_large", kTuned, {16, 16, 18, 20}, {2, 2}, halving},
                 {"3x3_stride1", kTuned, {2, 5, 9, 21}, {3, 3}, window_of(1, 1)},
                 {"5x5_stride1", kTuned | kViews, {2, 6, 20, 20}, {5, 5}, window_of(1, 2)},
                 {"long_lines", kTuned, {1, 2, 45, 150}, {3, 3}, window_of(2, 1)},
                 {"1d", kTuned | kViews, {2, 3, 67}, {4}, window_of(3, 1)},
                 {"3d", kTuned | kViews, {2, 3, 6, 7, 9}, {2, 3, 2}, kUneven},
                 {"many_channels", kTuned | kViews, {2, 70, 7, 6}, {3, 3}, window_of(2, 1)},
                 {"whole_image", kTuned, {2, 33, 7, 7}, {7, 7}},
                 {"only_padding", kTuned, {1, 3, 4, 5}, {2, 2}, window_of(2, 3)},
             });
  Random random(seed, label_of(dtype, "pool"));
  for (int i = 0; i < kRandomWindows; ++i) {
    all.push_back(random_sliding(i, random.whole(1, 20), random));
  }
  return all;
}

void add_pool(Trials& trials, DType dtype, const Sliding& pool, const Values& x, const Values& dy) {
  MaxPool::Params params{.window = pool.window};
  std::ranges::copy(pool.taps, params.size);
  const Shape y = MaxPool::output_shape(params, pool.x);
  Trial trial{label_of(dtype, pool.label),
              {{dtype, pool.x, x}, {dtype, y, dy}},
              {},
              pool.coverage,
              describe(pool)};
  trials.add<MaxPool>(params, trial);
  trial.operands.push_back({dtype, pool.x});
  trials.add<MaxPoolGradient>(params, trial);
}

template <class Original>
Original retitled(Original sliding, const std::string& suffix, unsigned coverage = kTuned) {
  sliding.label += suffix;
  sliding.coverage = coverage;
  return sliding;
}

}  // namespace

void add_convolution_trials(Trials& trials) {
  for (const DType dtype : {DType::f32, DType::f64, DType::f16, DType::bf16}) {
    const double huge = dtype == DType::f32 ? 1e30 : 1e300;
    for (const Layer& layer : layers_for(dtype, trials.seed())) {
      add_layer(trials, dtype, layer, {});
      if ((layer.coverage & kViews) == 0 || is_half(dtype)) continue;
      add_layer(trials, dtype, retitled(layer, "_non_finite"),
                Values{}.with({kNan, kInfinity, -kInfinity}, 0.001));
      add_layer(trials, dtype, retitled(layer, "_huge"), Values::uniform(-huge, huge));
    }
  }
  // An image that outgrows the shared cache too, for the one pass whose result stays small.
  const Sliding far{"far", kDense, {2, 32, 290, 290}, {2, 2}, window_of(9, 1)};
  add_layer(trials, DType::f32, {far, 32, 1, true}, {});
  add_layer(trials, DType::f32, {retitled(far, "_depthwise", kDense), 32, 32, true}, {});
}

void add_pool_trials(Trials& trials) {
  // Where windows overlap, whole numbers add up exactly in any order.
  const Values dy = Values::whole(1, 20);
  for (const DType dtype : {DType::f32, DType::f64, DType::f16, DType::bf16}) {
    for (const Sliding& pool : pools_for(dtype, trials.seed())) {
      // Mostly negative, so that padding would win if it were taken for zero.
      add_pool(trials, dtype, pool, Values::uniform(-3, 1), dy);
      add_pool(trials, dtype, retitled(pool, "_ties"), Values::whole(-2, 0), dy);
      if ((pool.coverage & kViews) == 0) continue;
      add_pool(trials, dtype, retitled(pool, "_non_finite"),
               Values::among({-kInfinity}).with({kNan, kInfinity, -1, 2}, 0.4),
               dy.with({kNan, kInfinity}, 0.05));
    }
  }
}

}  // namespace graft::check
