#include <fmt/format.h>

#include <graft/core/handle.hpp>

#include "call/prepared_kernel.hpp"

namespace graft {
namespace {

// Enough for the distinct layers of a large network, and short enough to search in order.
constexpr std::size_t kCachedKernels = 64;

// Most handles meet only a few problems. Keeping the first for good spares their calls a lock and
// a reference count, which are half of a short call's time.
constexpr std::size_t kPinnedKernels = 4;

constexpr std::string_view kRemedy =
    "Add a backend that does to \"backends\", or to the "
    "capability's route; `graft capabilities` shows which do.";

}  // namespace

void throw_unsupported(const AnyProblem& problem, std::span<const Declined> declined) {
  std::string refusals;
  for (const auto& [backend, reason] : declined) {
    refusals += fmt::format("  {}: {}\n", backend, reason);
  }
  throw UnsupportedError(fmt::format("{}: no listed backend accepts {}\n{}{}",
                                     problem.capability().name, to_string(problem), refusals,
                                     kRemedy));
}

struct AnyHandle::State {
  State(const CapabilityInfo& served, std::vector<Backend> route)
      : capability(served), backends(std::move(route)) {}

  std::shared_ptr<const detail::PreparedKernel> find(std::span<const std::byte> params,
                                                     TensorList tensors) {
    const std::lock_guard lock(mutex);
    for (auto kernel = kernels.rbegin(); kernel != kernels.rend(); ++kernel) {
      if (!(*kernel)->is_for(params, tensors)) continue;
      if (kernel != kernels.rbegin()) std::rotate(kernels.rbegin(), kernel, kernel + 1);
      return kernels.back();
    }
    return nullptr;
  }

  void remember(std::shared_ptr<const detail::PreparedKernel> kernel) {
    const std::lock_guard lock(mutex);
    if (const std::size_t count = pinned_count; count < pinned.size()) {
      pinned[count] = std::move(kernel);
      pinned_count.store(count + 1, std::memory_order_release);
      return;
    }
    if (kernels.size() == kCachedKernels) kernels.erase(kernels.begin());
    kernels.push_back(std::move(kernel));
  }

  const CapabilityInfo& capability;
  const std::vector<Backend> backends;
  std::array<std::shared_ptr<const detail::PreparedKernel>, kPinnedKernels> pinned;
  std::atomic<std::size_t> pinned_count{0};
  std::mutex mutex;
  std::vector<std::shared_ptr<const detail::PreparedKernel>> kernels;  ///< The latest used is last.
};

AnyHandle::AnyHandle(const CapabilityInfo& capability, std::vector<Backend> backends)
    : state_(std::make_shared<State>(capability, std::move(backends))) {
  std::string asked;
  for (const Backend& backend : state_->backends) {
    if (backend.offers(capability.id)) return;
    asked += (asked.empty() ? "" : ", ") + backend.name();
  }
  throw UnsupportedError(fmt::format("{}: no listed backend ({}) has {}\n{}", capability.name,
                                     asked, capability.id, kRemedy));
}

Backend AnyHandle::choose(const AnyProblem& problem) const {
  std::vector<Declined> declined;
  for (const Backend& backend : state_->backends) {
    const Verdict verdict = backend.query(problem);
    if (verdict.accepted) return backend;
    declined.push_back({backend.name(), verdict.reason});
  }
  throw_unsupported(problem, declined);
}

void AnyHandle::call(std::span<const std::byte> params, TensorList tensors) const {
  const std::size_t count = state_->pinned_count.load(std::memory_order_acquire);
  for (const auto& kernel : std::span(state_->pinned).first(count)) {
    if (!kernel->is_for(params, tensors)) continue;
    kernel->run(tensors, true);
    return;
  }
  if (const auto kernel = state_->find(params, tensors)) {
    kernel->run(tensors, true);
  } else {
    call_unprepared(params, tensors);
  }
}

void AnyHandle::call_unprepared(std::span<const std::byte> params, TensorList tensors) const {
  const CapabilityInfo& capability = state_->capability;
  std::vector<Operand> operands;
  for (const Tensor* tensor : tensors) {
    operands.push_back(tensor->operand());
  }
  const AnyProblem apart(capability, params, std::move(operands));

  for (std::size_t input = 0; input < tensors.size(); ++input) {
    for (std::size_t output = 0; output < tensors.size(); ++output) {
      if (apart.operands()[input].is_written() || !apart.operands()[output].is_written()) continue;
      const detail::Overlap overlap = detail::overlap(*tensors[input], *tensors[output]);
      if (overlap == detail::Overlap::none) continue;
      if (overlap == detail::Overlap::same && capability.in_place) continue;
      const Tensor snapshot = tensors[input]->clone();
      std::vector<const Tensor*> replaced(tensors.begin(), tensors.end());
      replaced[input] = &snapshot;
      call(params, replaced);
      return;
    }
  }
  const Kernel kernel = prepare(AnyProblem::of_call(capability, params, tensors));
  state_->remember(kernel.prepared_);
  kernel.sync_and_run(tensors);
}

}  // namespace graft
