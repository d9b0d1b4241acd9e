#include "image/direct.hpp"

namespace graft::native {

Contraction DirectConvolution::Image::contraction(ConvolutionGeometry geometry) const {
  if (unfolded) {
    const std::size_t last = layout.rank() - 1 - kSpatial;
    geometry.params.window.stride[last] = 1;
    geometry.params.window.dilation[last] = layout.strides[1] / geometry.w.shape.back();
  }
  return geometry.contraction(layout);
}

DirectConvolution::Image DirectConvolution::unfolded_image(const ConvolutionGeometry& geometry,
                                                           const Machine& machine) {
  const Operand& x = geometry.x;
  const Window& window = geometry.params.window;
  const std::size_t last = x.rank() - 1;
  const Index taps = geometry.w.shape[last];
  const Index width = geometry.y.shape[last];
  Layout view{x.dtype,
              {x.shape[0], x.shape[1], taps},
              {x.strides[0], x.strides[1],
               stride_times(x.strides[last], window.dilation[last - kSpatial], taps)}};
  for (std::size_t axis = kSpatial; axis < last; ++axis) {
    view.shape.push_back(x.shape[axis]);
    view.strides.push_back(x.strides[axis]);
  }
  view.shape.push_back(width);
  view.strides.push_back(stride_times(x.strides[last], window.stride[last - kSpatial], width));

  Shape shape = x.shape;
  shape[last] = width;
  Layout layout = Layout::dense(x.dtype, shape);
  layout.strides[0] *= taps;
  layout.strides[1] *= taps;
  // Whole lines move quickly while the second cache holds them.
  const bool is_quick =
      view.strides.back() == 1 && view.size() * bytes_of(x.dtype) <= machine.l2_bytes;
  constexpr double kCall = 1000;
  return {layout, true, kCall + (is_quick ? 0.2 : 1) * static_cast<double>(view.size()), view};
}

DirectConvolution::Image DirectConvolution::choose_image(const ConvolutionGeometry& geometry,
                                                         const Machine& machine) {
  const Operand& x = geometry.x;
  const Shape padded = geometry.padded_shape();
  std::vector<Image> images;
  if (padded == x.shape) images.push_back({x, false, 0});
  if (padded == x.shape && geometry.pass != Pass::data_gradient && geometry.w.shape.back() > 1) {
    images.push_back(unfolded_image(geometry, machine));
  }
  for (const Axes& order : {channels_last(x.rank()), Axes::iota(x.rank())}) {
    // A copy waits for memory, and takes about twice as long if it transposes.
    const double cycles_each = x.is_dense(order) ? 0.5 : 1;
    images.push_back({Layout::dense(x.dtype, padded, order), true,
                      cycles_each * static_cast<double>(element_count(padded))});
  }
  for (Image& image : images) {
    image.cycles += choose_mapping(image.contraction(geometry), machine).cycles;
  }
  return *std::ranges::min_element(images, {}, &Image::cycles);
}

Axes DirectConvolution::best_order(ConvolutionGeometry geometry, const Machine& machine) {
  // Layers that agree on one order need no transposing, so the other must be clearly better.
  constexpr double kClearGain = 0.96;
  const auto cycles_in = [&](const Axes& order) {
    Operand& result = geometry.result();
    result = Layout::dense(result.dtype, result.shape, order);
    return choose_image(geometry, machine).cycles;
  };
  const Axes planar = Axes::iota(geometry.x.rank());
  const Axes interleaved = channels_last(geometry.x.rank());
  return cycles_in(planar) < kClearGain * cycles_in(interleaved) ? planar : interleaved;
}

DirectConvolution::DirectConvolution(const ConvolutionGeometry& geometry, const Machine& machine,
                                     const OptionalEpilogue& epilogue)
    : DirectConvolution(geometry, choose_image(geometry, machine), machine, epilogue) {}

DirectConvolution::DirectConvolution(const ConvolutionGeometry& geometry, const Image& image,
                                     const Machine& machine, const OptionalEpilogue& epilogue)
    : writes_x_(geometry.pass == Pass::data_gradient),
      product_(image.contraction(geometry), machine, epilogue) {
  const Operand& x = geometry.x;
  if (const std::optional<Layout>& view = image.unfolded) {
    copy_ = MapKernel::copy(*view, Layout::dense(x.dtype, view->shape), machine);
    copy_bytes_ = round_up(view->size() * bytes_of(x.dtype), kCacheLine);
    return;
  }
  if (!writes_x_) {
    zero_padding(geometry, image.layout, machine);
  } else if (!geometry.tiles_exactly()) {
    zeroings_.push_back({MapKernel::zero(image.layout, machine), 0});
  }
  if (!image.is_copy) return;
  const Layout interior{x.dtype, x.shape, image.layout.strides};
  for (std::size_t axis = kSpatial; axis < x.rank(); ++axis) {
    interior_offset_ += geometry.params.window.pad_before[axis - kSpatial] *
                        interior.strides[axis] * bytes_of(x.dtype);
  }
  copy_ = writes_x_ ? MapKernel::copy(interior, x, machine) : MapKernel::copy(x, interior, machine);
  copy_bytes_ = round_up(image.layout.size() * bytes_of(x.dtype), kCacheLine);
}

/// Peels the padding off the image, a slab at each end of each axis.
void DirectConvolution::zero_padding(const ConvolutionGeometry& geometry, Layout image,
                                     const Machine& machine) {
  Index origin = 0;
  for (std::size_t axis = kSpatial; axis < image.rank(); ++axis) {
    const Index stride = image.strides[axis] * bytes_of(image.dtype);
    const Index first = geometry.params.window.pad_before[axis - kSpatial];
    const Index last = first + geometry.x.shape[axis];
    for (const Range slab : {Range{0, first}, Range{last, image.shape[axis]}}) {
      if (slab.size() == 0) continue;
      image.shape[axis] = slab.size();
      zeroings_.push_back({MapKernel::zero(image, machine), origin + slab.first * stride});
    }
    image.shape[axis] = last - first;
    origin += first * stride;
  }
}

std::size_t DirectConvolution::workspace_bytes() const {
  std::size_t bytes = std::max(product_.workspace_bytes(), copy_ ? copy_->workspace_bytes() : 0);
  for (const Zeroing& zeroing : zeroings_) {
    bytes = std::max(bytes, zeroing.kernel.workspace_bytes());
  }
  return copy_bytes_ + bytes;
}

void DirectConvolution::run(const plugin::Call& call) const {
  std::array operands{call.data<std::byte>(kA), call.data<std::byte>(kB), call.data<std::byte>(kC)};
  std::byte*& image = operands[writes_x_ ? kC : kA];
  std::byte* const x = image;
  std::byte* const rest = workspace_of(call) + copy_bytes_;
  if (copy_) image = workspace_of(call);
  for (const Zeroing& zeroing : zeroings_) {
    run_on(zeroing.kernel, rest, image + zeroing.offset);
  }
  if (copy_ && !writes_x_) run_on(*copy_, rest, x, image + interior_offset_);
  const std::array buffers{buffer_at(operands[kA]), buffer_at(operands[kB]),
                           buffer_at(operands[kC])};
  product_.run({buffers.data(), buffer_at(rest)}, call.buffers + kC);
  if (copy_ && writes_x_) run_on(*copy_, rest, image + interior_offset_, x);
}

}  // namespace graft::native
