// Convolution and its gradients on cuDNN.
#pragma once

#include "kernels/generated.hpp"

namespace graft::cuda {

/// A problem of any of the three capabilities, with its operands in the order of a call.
struct ConvolutionProblem {
  enum class Direction { forward, data_gradient, filter_gradient };

  Direction direction;
  Convolution::Params params;
  std::span<const Operand> operands;
};

/// Whether cuDNN's descriptors can say it: dense operands that are all row-major or all
/// channels-last, with sizes of 32 bits.
bool fits_cudnn(const ConvolutionProblem& problem);

/// Null if cuDNN has no engine for it that the settings allow.
std::shared_ptr<const Cudnn::Plan> plan_for(const ConvolutionProblem& problem, Context& context);

/// Whether cuDNN has an engine is known only once it has searched, so this falls back by itself.
template <class C>
class OnCudnn : public plugin::Implements<C> {
 public:
  static plugin::Support supports(const Problem<C>& problem, const Context& context) {
    if (!context.settings().cudnn) return OnCudnn::decline("cuDNN is turned off");
    if (!fits_cudnn(erased(problem))) return OnCudnn::decline("cuDNN cannot take these strides");
    return OnCudnn::accept();
  }

  OnCudnn(const Problem<C>& problem, Context& context)
      : context_(context), cudnn_(context.cudnn()), plan_(plan_for(erased(problem), context)) {
    if (!plan_) fallback_.emplace(problem, context);
  }

  std::size_t workspace_bytes() const {
    return plan_ ? plan_->workspace_bytes : fallback_->workspace_bytes();
  }

  void run(const plugin::Call& call) const {
    const Scope scope = context_.scope();
    if (plan_) {
      cudnn_.execute(*plan_, call.buffers, call.workspace, context_.stream().current());
    } else {
      fallback_->run(call);
    }
  }

 private:
  static ConvolutionProblem erased(const Problem<C>& problem) {
    using enum ConvolutionProblem::Direction;
    const auto gradient =
        std::is_same_v<C, ConvolutionDataGradient> ? data_gradient : filter_gradient;
    return {std::is_same_v<C, Convolution> ? forward : gradient, problem.params, problem.operands};
  }

  Context& context_;
  Cudnn& cudnn_;
  std::shared_ptr<const Cudnn::Plan> plan_;
  std::optional<Generated<C>> fallback_;
};

}  // namespace graft::cuda
