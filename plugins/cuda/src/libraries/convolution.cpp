#include "libraries/convolution.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace graft::cuda {
namespace {

constexpr std::int64_t kMostElements = std::numeric_limits<int>::max();
// Far beyond any network's, and it keeps the engines' own sums of them within 32 bits.
constexpr std::int64_t kWidestWindow = 1 << 12;
// No engine asks for more.
constexpr std::uint32_t kBestAlignment = 16;

/// cuDNN's names for the parts of one direction's operation.
struct Attributes {
  cudnnBackendDescriptorType_t operation;
  cudnnBackendAttributeName_t window, alpha, beta;
  std::array<cudnnBackendAttributeName_t, 3> operands;  ///< In the order of a call.
};

constexpr Attributes kAttributes[] = {
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
      CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y}},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
      CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX}},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
      CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW}},
};

/// A window as cuDNN takes it: with two or three axes, so one gains a second that does nothing.
struct Sliding {
  Dims stride, dilation, pad_before, pad_after;

  explicit Sliding(const ConvolutionProblem& problem) {
    const std::size_t axes = spatial_rank(problem.operands[0].shape);
    const auto lifted = [&](const std::int64_t* values, std::int64_t nothing) {
      Dims dims(std::span(values, axes));
      if (axes == 1) dims.push_back(nothing);
      return dims;
    };
    const Window& window = problem.params.window;
    stride = lifted(window.stride, 1);
    dilation = lifted(window.dilation, 1);
    pad_before = lifted(window.pad_before, 0);
    pad_after = lifted(window.pad_after, 0);
  }
};

Axes channels_last(std::size_t rank) {
  Axes order{0};
  for (const std::int64_t axis : Dims::iota(rank).subrange(2, rank)) {
    order.push_back(axis);
  }
  order.push_back(1);
  return order;
}

bool are_dense(std::span<const Operand> operands, const Axes& order) {
  return std::ranges::all_of(operands, [&](const Operand& each) { return each.is_dense(order); });
}

/// cuDNN tells the format by the strides, so even an axis of extent 1 needs the right one.
Layout lifted(const Operand& operand, bool row_major) {
  Shape shape = operand.shape;
  if (shape.size() == 3) shape.push_back(1);
  return Layout::dense(operand.dtype, shape,
                       row_major ? Dims::iota(shape.size()) : channels_last(shape.size()));
}

cudnnDataType_t type_of(DType dtype) {
  if (is_half(dtype)) return dtype == DType::f16 ? CUDNN_DATA_HALF : CUDNN_DATA_BFLOAT16;
  return dtype == DType::f64 ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT;
}

Descriptor describe_tensor(const Layout& layout, std::int64_t alignment, std::int64_t id) {
  Descriptor tensor(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
  tensor.set(CUDNN_ATTR_TENSOR_DATA_TYPE, type_of(layout.dtype))
      .set_all<std::int64_t>(CUDNN_ATTR_TENSOR_DIMENSIONS, layout.shape)
      .set_all<std::int64_t>(CUDNN_ATTR_TENSOR_STRIDES, layout.strides)
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, alignment)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, id)
      .finalize();
  return tensor;
}

/// cuDNN works out the groups from the shapes.
Descriptor describe_window(const Sliding& sliding, DType dtype) {
  Descriptor window(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
  window.set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, type_of(is_half(dtype) ? DType::f32 : dtype))
      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_CROSS_CORRELATION)
      .set<std::int64_t>(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, sliding.stride.size())
      .set_all<std::int64_t>(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, sliding.stride)
      .set_all<std::int64_t>(CUDNN_ATTR_CONVOLUTION_DILATIONS, sliding.dilation)
      .set_all<std::int64_t>(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, sliding.pad_before)
      .set_all<std::int64_t>(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, sliding.pad_after)
      .finalize();
  return window;
}

/// Nothing if cuDNN does not support the shapes.
std::optional<Operation> operation_of(const ConvolutionProblem& problem) {
  const Attributes& names = kAttributes[static_cast<std::size_t>(problem.direction)];
  const Sliding sliding(problem);
  const DType dtype = problem.operands[0].dtype;
  const bool row_major = std::ranges::all_of(problem.operands, &Layout::contiguous);
  Operation result{fmt::format("{} {} {} {} {}", static_cast<int>(problem.direction),
                               to_string(sliding.stride), to_string(sliding.dilation),
                               to_string(sliding.pad_before), to_string(sliding.pad_after)),
                   dtype};

  Descriptor operation(names.operation);
  operation.set(names.window, result.parts.emplace_back(describe_window(sliding, dtype)).get());
  for (std::size_t i = 0; i < names.operands.size(); ++i) {
    const Layout layout = lifted(problem.operands[i], row_major);
    const std::uint32_t alignment = std::min(problem.operands[i].alignment, kBestAlignment);
    result.key += fmt::format(", {} at {}", to_string(layout), alignment);
    result.parts.push_back(describe_tensor(layout, alignment, static_cast<std::int64_t>(i) + 1));
    operation.set(names.operands[i], result.parts.back().get());
  }
  if (dtype == DType::f64) {
    operation.set(names.alpha, 1.0).set(names.beta, 0.0);
  } else {
    operation.set(names.alpha, 1.0F).set(names.beta, 0.0F);
  }
  if (!operation.try_to_finalize()) return std::nullopt;
  result.parts.push_back(std::move(operation));
  return result;
}

}  // namespace

bool fits_cudnn(const ConvolutionProblem& problem) {
  const Sliding sliding(problem);
  for (const Dims& values :
       {sliding.stride, sliding.dilation, sliding.pad_before, sliding.pad_after}) {
    if (std::ranges::max(values) > kWidestWindow) return false;
  }
  const std::size_t rank = problem.operands[0].rank();
  return std::ranges::max(problem.operands, {}, &Layout::size).size() <= kMostElements &&
         (are_dense(problem.operands, Dims::iota(rank)) ||
          are_dense(problem.operands, channels_last(rank)));
}

std::shared_ptr<const Cudnn::Plan> plan_for(const ConvolutionProblem& problem, Context& context) {
  const Scope scope = context.scope();
  std::optional<Operation> operation = operation_of(problem);
  auto plan = operation ? context.cudnn().plan(std::move(*operation)) : nullptr;
  if (!plan) {
    context.host.log(GRAFT_LOG_INFO,
                     fmt::format("cuDNN has no engine for a convolution of {} and {} that the "
                                 "settings allow, so it runs on a generated kernel",
                                 to_string(problem.operands[0]), to_string(problem.operands[1])));
  }
  return plan;
}

}  // namespace graft::cuda
