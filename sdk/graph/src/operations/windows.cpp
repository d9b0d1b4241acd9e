#include "operations/windows.hpp"

#include <graft/graph/elementwise.hpp>
#include <graft/graph/indexing.hpp>
#include <graft/graph/views.hpp>

#include "operations/indexing.hpp"

namespace graft {

Dims PerAxis::for_rank(std::size_t rank) const {
  expect(size() == 1 || size() == rank,
         "a size or option needs one number, or one for each spatial axis");
  return size() == 1 ? Dims::filled(rank, back()) : Dims(*this);
}

namespace detail {
namespace {

std::int64_t pixels_of(const Shape& image) { return element_count(spatial_shape(image)); }

}  // namespace

Array tap_pixels(const Windows& windows, const Shape& image) {
  const std::size_t rank = spatial_rank(image);
  const Shape taps(std::span(windows.size, rank));
  const Shape slid = spatial_shape(MaxPool::output_shape(windows, image));
  const Shape grid = joined(taps, slid);
  Array pixel = zeros(grid, DType::i64);
  Array inside = ones(grid, DType::boolean);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const Window& window = windows.window;
    const Array at = coordinates(grid, rank + axis) * window.stride[axis] +
                     coordinates(grid, axis) * window.dilation[axis] - window.pad_before[axis];
    pixel = pixel * image[2 + axis] + at;
    inside = inside & (at >= 0) & (at < image[2 + axis]);
  }
  return reshape(where(inside, pixel, pixels_of(image)),
                 {element_count(taps), element_count(slid)});
}

template <>
struct Rules<Im2Col> : OverSamples<> {
  static Array pull_back(const Windows& windows, const Array& y, const Array& dy,
                         std::size_t input);

  static Array lower(const Windows& windows, Inputs inputs, const Shape& result) {
    const Shape& image = inputs[0].shape();
    const Array rows = reshape(inputs[0], {image[0], image[1], pixels_of(image)});
    return reshape(take(rows, tap_pixels(windows, image), 2), result);
  }
};

template <>
struct Rules<Col2Im> : OverSamples<> {
  static Array pull_back(const Windows& windows, const Array& y, const Array& dy,
                         std::size_t /*input*/) {
    return call<Im2Col>(windows, {dy}, input_of(y, 0).shape());
  }

  static Array lower(const Windows& windows, Inputs inputs, const Shape& image) {
    const Array pixels = tap_pixels(windows, image);
    const Array updates = reshape(inputs[0], joined({image[0], image[1]}, pixels.shape()));
    return reshape(scattered(updates, pixels, 2, {image[0], image[1], pixels_of(image)}), image);
  }
};

Array Rules<Im2Col>::pull_back(const Windows& windows, const Array& y, const Array& dy,
                               std::size_t /*input*/) {
  return call<Col2Im>(windows, {dy}, input_of(y, 0).shape());
}

Array columns_of(const Array& x, const Windows& windows) {
  const Shape shape = Im2Col::output_shape(windows, x.shape());
  const std::int64_t taps = element_count(Shape(std::span(windows.size, x.rank() - 2)));
  return reshape(call<Im2Col>(windows, {x}, shape), {shape[0], x.extent(1), taps, shape[2]});
}

Array sum_of_columns(const Array& columns, const Windows& windows, const Shape& image) {
  return call<Col2Im>(windows, {reshape(columns, Im2Col::output_shape(windows, image))}, image);
}

Array taps_inside(const Windows& windows, const Shape& image) {
  return tap_pixels(windows, image) < pixels_of(image);
}

}  // namespace detail
}  // namespace graft
