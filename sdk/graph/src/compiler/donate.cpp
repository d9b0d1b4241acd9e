#include "compiler/donate.hpp"

#include <algorithm>

#include "compiler/memory.hpp"

namespace graft::detail {
namespace {

class Matcher {
 public:
  Matcher(Plan& plan, const std::vector<bool>& is_donated)
      : plan_(plan), last_(last_uses(plan)), has_memory_(plan.buffers.size()) {
    for (std::size_t i = 0; i < plan.buffers.size(); ++i) {
      const Buffer& buffer = plan.buffers[i];
      if (buffer.kind == Buffer::Kind::argument && is_donated[buffer.position] &&
          buffer.operand.alignment == Operand::kFullAlignment) {
        donors_.push_back(i);
      }
    }
  }

  /// Offers each result that has no memory yet to `accept`, with the step and the operand at which
  /// it is first written.
  void match(bool (Matcher::*accept)(std::size_t donor, std::size_t now, std::size_t output)) {
    std::vector<bool> is_seen = has_memory_;
    for (std::size_t now = 0; now < plan_.steps.size(); ++now) {
      for (std::size_t output = 0; output < plan_.steps[now].operands.size(); ++output) {
        const std::size_t heir = plan_.steps[now].operands[output].buffer;
        const Buffer& result = plan_.buffers[heir];
        if (result.kind != Buffer::Kind::result || is_seen[heir]) continue;
        is_seen[heir] = true;
        const auto donor = std::ranges::find_if(donors_, [&](std::size_t candidate) {
          const Layout& layout = plan_.buffers[candidate].operand;
          return layout == plan_.results[result.position] &&
                 (this->*accept)(candidate, now, output);
        });
        if (donor == donors_.end()) continue;
        plan_.donations.push_back({plan_.buffers[*donor].position, result.position});
        has_memory_[heir] = true;
        donors_.erase(donor);
      }
    }
  }

  bool works_in_place(std::size_t donor, std::size_t now, std::size_t output) {
    Step& step = plan_.steps[now];
    if (last_[donor] != now || !step.problem || !step.problem->capability().in_place) return false;
    const auto input = std::ranges::find(step.operands, donor, &Location::buffer);
    if (input == step.operands.end()) return false;
    const auto problem = in_place_problem(plan_, step, input - step.operands.begin(), output);
    if (problem) step.problem = problem;
    return problem.has_value();
  }

  bool is_dead(std::size_t donor, std::size_t now, std::size_t /*output*/) {
    return last_[donor] < now;
  }

 private:
  Plan& plan_;
  std::vector<std::size_t> last_;
  std::vector<std::size_t> donors_;  ///< Buffers that no result has taken.
  std::vector<bool> has_memory_;     ///< By buffer.
};

}  // namespace

void reuse_donated(Plan& plan, const std::vector<bool>& is_donated) {
  if (!std::ranges::contains(is_donated, true)) return;
  Matcher matcher(plan, is_donated);
  // In place is the better match, since the memory is then in the cache.
  matcher.match(&Matcher::works_in_place);
  matcher.match(&Matcher::is_dead);
}

}  // namespace graft::detail
