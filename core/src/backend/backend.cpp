#include <fmt/format.h>

#include <graft/core/backend.hpp>

#include "call/prepared_kernel.hpp"

namespace graft {
namespace {

/// A verdict, and the way to run the capability that accepted, if one had to.
struct Answer {
  Verdict verdict;
  const graft_capability* capability = nullptr;
};

/// Empty unless the plugin named each of the operand's axes once.
Axes valid_order(const graft_axis_order& order, const Operand& operand) {
  if (order.rank != operand.rank()) return {};
  Axes axes;
  for (const std::uint8_t axis : std::span(order.axes, order.rank)) {
    axes.push_back(axis);
  }
  return std::ranges::is_permutation(axes, Dims::iota(order.rank)) ? axes : Axes{};
}

Answer ask(detail::Instance& backend, const AnyProblem& problem) {
  const std::span<const Operand> operands = problem.operands();
  const detail::AbiProblem request(problem, backend);
  const std::string operation = fmt::format("querying {}", problem.capability().name);
  std::string reasons;
  for (const graft_capability& capability : backend.capabilities()) {
    if (capability.id != problem.capability().id) continue;
    Verdict verdict{.accepted = true, .preferred = std::vector<Axes>(operands.size())};
    if (problem.is_empty()) return {verdict};

    std::vector<graft_axis_order> orders(operands.size());
    detail::Message message;
    backend.call(operation, [&](graft_message* error) {
      const graft_status status =
          capability.query(capability.state, request.get(), orders.data(), error);
      if (status != GRAFT_DECLINED) return status;
      verdict.accepted = false;
      static_cast<graft_message&>(message) = *error;
      return graft_status{GRAFT_OK};
    });
    if (verdict.accepted) {
      std::ranges::transform(orders, operands, verdict.preferred.begin(), valid_order);
      verdict.tolerance = capability.tolerance;
      return {verdict, &capability};
    }
    if (!reasons.contains(message.str())) {
      reasons += (reasons.empty() ? "" : "; ") + message.str();
    }
  }
  return {{.reason = reasons.empty() ? "does not have it" : reasons}};
}

}  // namespace

const PluginInfo& Backend::info() const { return instance_->info(); }

bool Backend::offers(std::string_view id) const {
  return std::ranges::find(info().capabilities, id, &OfferedCapability::id) !=
         info().capabilities.end();
}

Verdict Backend::query(const AnyProblem& problem) const { return ask(*instance_, problem).verdict; }

Kernel Backend::prepare(const AnyProblem& problem) const {
  const Answer answer = ask(*instance_, problem);
  if (!answer.verdict.accepted) {
    throw UnsupportedError(fmt::format("{}: {} declines {}: {}", problem.capability().name, name(),
                                       to_string(problem), answer.verdict.reason));
  }
  return Kernel(std::make_shared<detail::PreparedKernel>(instance_, answer.capability, problem));
}

bool Backend::uses_host_memory() const { return instance_->space() == nullptr; }
bool Backend::can_record() const { return instance_->can_record(); }
void Backend::wait() const { instance_->wait(); }
bool Backend::is_lost() const { return instance_->is_lost(); }

}  // namespace graft
