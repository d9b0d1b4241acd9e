#include <graft/graph.hpp>

#include "operations/windows.hpp"

namespace graft {
namespace {

/// uint8 by int8, with any batch. float32 is twice as quick as float64, so it takes the sum in
/// pieces that stay within its whole numbers.
Array product_in_floats(const Array& a, const Array& b) {
  constexpr std::int64_t kLongest = (1 << 24) / (255 * 128);
  // Each piece is a kernel, and keeps a result until all are added.
  constexpr std::int64_t kMostPieces = 32;
  const std::int64_t depth = a.extent(-1);
  const std::int64_t pieces = std::max<std::int64_t>((depth + kLongest - 1) / kLongest, 1);
  if (pieces > kMostPieces) {
    return cast(cast(matmul(cast(a, DType::f64), cast(b, DType::f64)), DType::i64), DType::i32);
  }
  Array total;
  for (std::int64_t i = 0; i < pieces; ++i) {
    const Range terms{depth * i / pieces, depth * (i + 1) / pieces};
    const Array part =
        matmul(slice(cast(a, DType::f32), -1, terms), slice(cast(b, DType::f32), -2, terms));
    total = i == 0 ? cast(part, DType::i32) : total + cast(part, DType::i32);
  }
  return total;
}

}  // namespace

template <>
struct detail::Rules<IntegerGemm> {
  static Array lower(NoParams /*params*/, Inputs inputs, const Shape& /*result*/) {
    return product_in_floats(inputs[0], inputs[1]);
  }
};

namespace {

Array product(const Array& a, const Array& b) {
  if (b.rank() > 2) return product_in_floats(a, b);
  const Shape rows = a.shape().subrange(0, a.rank() - 1);
  const Array tall = reshape(a, {element_count(rows), a.extent(-1)});
  const Array c = detail::make_array(std::make_shared<detail::Call<IntegerGemm>>(NoParams{}),
                                     {tall, b}, DType::i32, {tall.extent(0), b.extent(1)});
  return reshape(c, joined(rows, {b.extent(1)}));
}

/// `summed` has extent 1 on the axes along which the zero point may not vary.
void expect_bytes(const Quantised& x, const Shape& summed) {
  const DType dtype = x.values.dtype();
  expect(dtype == DType::i8 || dtype == DType::u8, "the values must be int8 or uint8");
  if (!x.zero.has_value()) return;
  expect(x.zero.dtype() == dtype, "a zero point needs the dtype of its values");
  expect(broadcast_shapes(x.zero.shape(), summed) == summed,
         "a zero point must broadcast to its values, and be constant along each sum");
}

Shape without(Shape shape, std::size_t axis) {
  shape[axis] = 1;
  return shape;
}

/// The same numbers, from values of this dtype and an int32 zero point.
Quantised as(DType dtype, const Quantised& x) {
  const Array zero = x.zero.has_value() ? cast(x.zero, DType::i32) : Array();
  if (x.values.dtype() == dtype) return {x.values, zero};
  const int shift = dtype == DType::u8 ? 128 : -128;
  return {cast(cast(x.values, DType::i32) + shift, dtype),
          zero.has_value() ? zero + shift : full({}, shift, DType::i32)};
}

/// Of operands of at least two axes. The zero points' share needs only the sums of a's rows and b's
/// columns, which are products with ones.
Array centred_product(const Quantised& left, const Quantised& right) {
  const auto [a, a_zero] = as(DType::u8, left);
  const auto [b, b_zero] = as(DType::i8, right);
  const std::int64_t depth = a.extent(-1);
  Array c = product(a, b);
  if (a_zero.has_value()) c = c - a_zero * product(ones({1, depth}, DType::u8), b);
  if (!b_zero.has_value()) return c;
  const Array row_sums = product(a, ones({depth, 1}, DType::i8));
  return c - b_zero * (a_zero.has_value() ? row_sums - a_zero * depth : row_sums);
}

Array centred(const Quantised& x) {
  const Array values = cast(x.values, DType::f64);
  return x.zero.has_value() ? values - cast(x.zero, DType::f64) : values;
}

/// [batch, positions, taps * channels]
Array patches_of(const Quantised& x, const detail::Windows& windows, const Shape& result) {
  const Shape& image = x.values.shape();
  const std::int64_t count = element_count(detail::spatial_shape(image));
  Array pixels = swapaxes(reshape(x.values, {image[0], image[1], count}), 1, 2);
  const Array taps = transpose(detail::tap_pixels(windows, image));
  const auto is_one = [](std::int64_t stride) { return stride == 1; };
  if (taps.extent(1) == 1 && detail::spatial_shape(result) == detail::spatial_shape(image) &&
      std::ranges::all_of(windows.window.stride, is_one)) {
    return pixels;
  }
  // Padding reads one past the last pixel, where there is nothing but zeros.
  Array table = pixels;
  if (x.zero.has_value()) {
    table = concatenate({pixels, broadcast_to(reshape(x.zero, {}), {image[0], 1, image[1]})}, 1);
  }
  return reshape(take(table, taps, 1), {image[0], taps.extent(0), taps.extent(1) * image[1]});
}

}  // namespace

Array integer_matmul(const Quantised& a, const Quantised& b) {
  const std::size_t a_rank = a.values.rank();
  const std::size_t b_rank = b.values.rank();
  const Shape shape = matmul(cast(a.values, DType::f32), cast(b.values, DType::f32)).shape();
  detail::checked("integer_matmul", {a.values, b.values}, [&] {
    expect_bytes(a, without(a.values.shape(), a_rank - 1));
    expect_bytes(b, without(b.values.shape(), b_rank == 1 ? 0 : b_rank - 2));
  });
  return reshape(centred_product({a_rank == 1 ? expand_dims(a.values, 0) : a.values, a.zero},
                                 {b_rank == 1 ? expand_dims(b.values, 1) : b.values, b.zero}),
                 shape);
}

Array integer_convolution(const Quantised& x, const Quantised& w,
                          const ConvolutionOptions& options) {
  const Shape& filters = w.values.shape();
  const Shape shape =
      convolution(cast(x.values, DType::f32), cast(w.values, DType::f32), options).shape();
  detail::checked("integer_convolution", {x.values, w.values}, [&] {
    expect_bytes(x, Dims::filled(shape.size(), 1));
    expect_bytes(w, joined({filters[0]}, Dims::filled(shape.size() - 1, 1)));
  });
  // Patches of fewer channels would be copied a few bytes at a time.
  constexpr std::int64_t kLeastChannels = 16;
  if (options.groups > 1 || filters[1] < kLeastChannels) {
    // A backend's method may pass through fractions, as Winograd's does.
    const Array sums = round(convolution(centred(x), centred(w), options));
    return cast(cast(sums, DType::i64), DType::i32);
  }
  const Shape taps = detail::spatial_shape(filters);
  const Array patches =
      patches_of(x, detail::windows_of(taps, options.stride, options, taps.size()), shape);
  const Array weights = transpose(reshape(w.values, {filters[0], filters[1], element_count(taps)}));
  const auto flat = [](const Array& zero) {
    return zero.has_value() ? reshape(zero, {zero.size()}) : zero;
  };
  const Array sums = centred_product(
      {patches, flat(x.zero)}, {reshape(weights, {patches.extent(2), filters[0]}), flat(w.zero)});
  return reshape(swapaxes(sums, 1, 2), shape);
}

}  // namespace graft
