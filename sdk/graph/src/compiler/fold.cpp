#include "compiler/fold.hpp"

#include <graft/graph/watch.hpp>

#include "compiler/group.hpp"
#include "operations/collectives.hpp"

namespace graft::detail {
namespace {

bool can_fold(const Plan& plan, std::span<const Step> steps) {
  std::int64_t largest_read = 0;
  std::int64_t largest_written = 0;
  for (const Step& step : steps) {
    if (is_collective(step.problem->capability())) return false;
    for (std::size_t i = 0; i < step.operands.size(); ++i) {
      const Buffer& buffer = plan.buffers[step.operands[i].buffer];
      const bool written = step.writes(i);
      if (!written && buffer.kind != Buffer::Kind::constant) return false;
      std::int64_t& largest = written ? largest_written : largest_read;
      largest = std::max(largest, buffer.operand.size());
    }
  }
  return is_worth_folding(largest_written, largest_read);
}

}  // namespace

void fold_constants(Plan& plan, std::size_t first) {
  const std::span<const Step> steps = std::span(plan.steps).subspan(first);
  if (!can_fold(plan, steps)) return;
  std::vector<Buffer*> written;
  for (const Step& step : steps) {
    std::vector<Tensor> tensors;
    for (const Location& operand : step.operands) {
      Buffer& buffer = plan.buffers[operand.buffer];
      if (!buffer.constant) written.emplace_back(&buffer)->constant = Tensor(buffer.operand);
      tensors.push_back(view_of(buffer.constant, operand.view));
    }
    const Kernel kernel = step.backend.prepare(*step.problem);
    const std::vector<const Tensor*> operands = addresses_of(tensors);
    StepWatcher* const watcher = StepWatcher::current();
    if (watcher) watcher->before({std::nullopt, kernel, operands});
    kernel.sync_and_run(operands);
    if (watcher) watcher->after({std::nullopt, kernel, operands});
  }
  for (Buffer* buffer : written) {
    buffer->kind = Buffer::Kind::constant;
    buffer->operand = buffer->constant.freeze().operand();
  }
  plan.steps.erase(plan.steps.begin() + static_cast<std::ptrdiff_t>(first), plan.steps.end());
}

}  // namespace graft::detail
