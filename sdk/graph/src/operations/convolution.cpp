#include <algorithm>
#include <graft/capabilities/fused.hpp>
#include <graft/graph/products.hpp>
#include <graft/graph/views.hpp>

#include "operations/windows.hpp"

namespace graft {
namespace detail {
namespace {

using Params = Convolution::Params;

/// A convolution as one matrix product for each group: outputs = filters columns. The whole batch
/// shares it, so that a backend with only a plain Gemm gets few and large ones.
class AsProduct {
 public:
  AsProduct(const Params& params, const Shape& x, const Shape& w)
      : groups_(params.groups),
        x_(x),
        y_(Convolution::output_shape(params, x, w)),
        filters_{groups_, w[0] / groups_, element_count(w.subrange(1, w.size()))},
        positions_(element_count(spatial_shape(y_))),
        windows_{.window = params.window} {
    std::ranges::copy(spatial_shape(w), windows_.size);
  }

  Array filters(const Array& w) const { return reshape(w, filters_); }
  Array columns(const Array& x) const { return batch_inside(columns_of(x, windows_), filters_[2]); }
  Array outputs(const Array& y) const { return batch_inside(y, filters_[1]); }
  Array y_from(const Array& outputs) const { return reshape(batch_outside(outputs), y_); }
  Array x_from(const Array& columns) const {
    return sum_of_columns(batch_outside(columns), windows_, x_);
  }

 private:
  /// From [batch, groups * rows, positions...] to [groups, rows, batch * positions].
  Array batch_inside(const Array& array, std::int64_t rows) const {
    const Array apart = reshape(array, {x_[0], groups_, rows, positions_});
    return reshape(transpose(apart, {1, 2, 0, 3}), {groups_, rows, x_[0] * positions_});
  }

  Array batch_outside(const Array& array) const {
    return transpose(reshape(array, {groups_, array.extent(1), x_[0], positions_}), {2, 0, 1, 3});
  }

  std::int64_t groups_;
  Shape x_, y_, filters_;
  std::int64_t positions_;
  Windows windows_;
};

Array convolved(const Params& params, const Array& x, const Array& w);
Array data_gradient(const Params& params, const Array& dy, const Array& w, const Shape& x);
Array filter_gradient(const Params& params, const Array& x, const Array& dy, const Shape& w);

}  // namespace

// A convolution and its two gradients are the derivatives of one form that is linear in x, w and
// dy, so each one's derivatives are the other two.

template <>
struct Rules<Convolution> : OverSamples<1> {
  static Array pull_back(const Params& params, const Array& y, const Array& dy, std::size_t input) {
    const Array& x = input_of(y, 0);
    const Array& w = input_of(y, 1);
    return input == 0 ? data_gradient(params, dy, w, x.shape())
                      : filter_gradient(params, x, dy, w.shape());
  }

  static Array lower(const Params& params, Inputs inputs, const Shape& /*y*/) {
    const AsProduct product(params, inputs[0].shape(), inputs[1].shape());
    return product.y_from(matmul(product.filters(inputs[1]), product.columns(inputs[0])));
  }

  static AnyProblem fused(const Params& params, const MapProgram& epilogue,
                          std::vector<Operand> operands) {
    return AnyProblem::of<FusedConvolution>({params, epilogue}, std::move(operands));
  }
};

template <>
struct Rules<ConvolutionDataGradient> : OverSamples<1> {
  static Array pull_back(const Params& params, const Array& dx, const Array& ddx,
                         std::size_t input) {
    const Array& dy = input_of(dx, 0);
    const Array& w = input_of(dx, 1);
    return input == 0 ? convolved(params, ddx, w) : filter_gradient(params, ddx, dy, w.shape());
  }

  static Array lower(const Params& params, Inputs inputs, const Shape& x) {
    const AsProduct product(params, x, inputs[1].shape());
    return product.x_from(
        matmul(swapaxes(product.filters(inputs[1]), 1, 2), product.outputs(inputs[0])));
  }
};

template <>
struct Rules<ConvolutionFilterGradient> {
  static Array pull_back(const Params& params, const Array& dw, const Array& ddw,
                         std::size_t input) {
    const Array& x = input_of(dw, 0);
    const Array& dy = input_of(dw, 1);
    return input == 0 ? data_gradient(params, dy, ddw, x.shape()) : convolved(params, x, ddw);
  }

  static Array lower(const Params& params, Inputs inputs, const Shape& w) {
    const AsProduct product(params, inputs[0].shape(), w);
    return reshape(matmul(product.outputs(inputs[1]), swapaxes(product.columns(inputs[0]), 1, 2)),
                   w);
  }
};

namespace {

Array convolved(const Params& params, const Array& x, const Array& w) {
  return call<Convolution>(params, {x, w}, Convolution::output_shape(params, x.shape(), w.shape()));
}

Array data_gradient(const Params& params, const Array& dy, const Array& w, const Shape& x) {
  return call<ConvolutionDataGradient>(params, {dy, w}, x);
}

Array filter_gradient(const Params& params, const Array& x, const Array& dy, const Shape& w) {
  return call<ConvolutionFilterGradient>(params, {x, dy}, w);
}

Params params_of(const ConvolutionOptions& options, const Array& image) {
  return {windows_of(1, options.stride, options, spatial_rank(image.shape())).window,
          options.groups};
}

}  // namespace
}  // namespace detail

Array convolution(const Array& x, const Array& w, const ConvolutionOptions& options) {
  const detail::Params params = detail::checked("convolution", {x, w}, [&] {
    const detail::Params made = detail::params_of(options, x);
    Convolution::output_shape(made, x.shape(), w.shape());
    return made;
  });
  return detail::convolved(params, x, w);
}

Array transposed_convolution(const Array& y, const Array& w, const ConvolutionOptions& options,
                             const PerAxis& output_padding) {
  return detail::checked("transposed_convolution", {y, w}, [&] {
    const detail::Params params = detail::params_of(options, y);
    expect(w.rank() == y.rank() && w.extent(0) == y.extent(1),
           "w needs y's rank, and a filter for each of y's channels");
    const Dims extra = output_padding.for_rank(y.rank() - 2);
    Shape x{y.extent(0), element_count({w.extent(1), params.groups})};
    for (std::size_t i = 0; i < extra.size(); ++i) {
      const Window& window = params.window;
      // These throw for a number that is negative, or so large that the sum below would overflow.
      for (const std::int64_t term :
           {window.pad_before[i], window.pad_after[i], window.stride[i]}) {
        element_count({term});
      }
      expect(extra[i] >= 0 && extra[i] < window.stride[i],
             "the output padding must be less than the stride");
      x.push_back(element_count({y.shape()[2 + i] - 1, window.stride[i]}) +
                  element_count({w.shape()[2 + i] - 1, window.dilation[i]}) + 1 + extra[i] -
                  window.pad_before[i] - window.pad_after[i]);
    }
    return detail::data_gradient(params, y, w, x);
  });
}

}  // namespace graft
