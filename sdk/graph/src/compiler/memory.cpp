#include "compiler/memory.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

namespace graft::detail {
namespace {

bool are_temporaries_at_home(const Plan& plan, const Step& step, std::size_t input,
                             std::size_t output) {
  const Buffer& source = plan.buffers[step.operands[input].buffer];
  const Buffer& target = plan.buffers[step.operands[output].buffer];
  return source.kind == Buffer::Kind::temporary && target.kind == source.kind &&
         share_memory(*source.home, step.backend);
}

/// The gaps in one arena, which grows when none is large enough.
class FreeList {
 public:
  /// A block of at least `least_kept` bytes is reused only whole, for another of its size.
  explicit FreeList(std::size_t least_kept) : least_kept_(least_kept) {}

  std::size_t take(std::size_t bytes) {
    if (std::vector<std::size_t>& same = kept_[bytes]; !same.empty()) {
      const std::size_t offset = same.back();
      same.pop_back();
      return offset;
    }
    auto best = gaps_.end();
    for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
      if (gap->second >= bytes && (best == gaps_.end() || gap->second < best->second)) best = gap;
    }
    if (best == gaps_.end()) {
      const std::size_t offset = top_;
      top_ += bytes;
      peak_ = std::max(peak_, top_);
      return offset;
    }
    const auto [offset, size] = *best;
    gaps_.erase(best);
    if (size > bytes) gaps_[offset + bytes] = size - bytes;
    return offset;
  }

  void give_back(std::size_t offset, std::size_t bytes) {
    if (bytes >= least_kept_) {
      kept_[bytes].push_back(offset);
      return;
    }
    if (const auto next = gaps_.find(offset + bytes); next != gaps_.end()) {
      bytes += next->second;
      gaps_.erase(next);
    }
    const auto after = gaps_.lower_bound(offset);
    const auto before = after == gaps_.begin() ? gaps_.end() : std::prev(after);
    if (before != gaps_.end() && before->first + before->second == offset) {
      offset = before->first;
      bytes += before->second;
      gaps_.erase(before);
    }
    if (offset + bytes == top_) {
      top_ = offset;
    } else {
      gaps_[offset] = bytes;
    }
  }

  std::size_t peak() const { return peak_; }

 private:
  std::map<std::size_t, std::size_t> gaps_;               ///< From offset to size.
  std::map<std::size_t, std::vector<std::size_t>> kept_;  ///< From size to offsets.
  std::size_t least_kept_;
  std::size_t top_ = 0;
  std::size_t peak_ = 0;
};

std::size_t slot_bytes(const Buffer& buffer) {
  const std::size_t bytes = buffer.operand.size() * size_of(buffer.operand.dtype);
  return (std::max<std::size_t>(bytes, 1) + Operand::kFullAlignment - 1) / Operand::kFullAlignment *
         Operand::kFullAlignment;
}

MemoryPlan place_temporaries(const Plan& plan, std::size_t least_kept) {
  MemoryPlan memory{{}, std::vector<std::optional<MemoryPlan::Slot>>(plan.buffers.size())};
  std::vector<FreeList> arenas;
  const auto space_of = [&](const Backend& backend) {
    std::size_t space = 0;
    while (space < arenas.size() && !share_memory(memory.spaces[space].backend, backend)) {
      ++space;
    }
    if (space == arenas.size()) {
      arenas.emplace_back(least_kept);
      memory.spaces.push_back({backend});
    }
    return space;
  };

  std::vector<std::size_t> last = last_uses(plan);
  for (std::size_t now = 0; now < plan.steps.size(); ++now) {
    for (const Location& operand : plan.steps[now].operands) {
      const Buffer& buffer = plan.buffers[operand.buffer];
      if (buffer.kind != Buffer::Kind::temporary || memory.slots[operand.buffer]) continue;
      const std::size_t space = space_of(*buffer.home);
      memory.slots[operand.buffer] = {space, arenas[space].take(slot_bytes(buffer))};
      memory.spaces[space].bytes = arenas[space].peak();
    }
    for (const Location& operand : plan.steps[now].operands) {
      const auto& slot = memory.slots[operand.buffer];
      if (!slot || last[operand.buffer] != now) continue;
      arenas[slot->space].give_back(slot->offset, slot_bytes(plan.buffers[operand.buffer]));
      last[operand.buffer] = plan.steps.size();  // Once, however many operands view it.
    }
  }
  return memory;
}

}  // namespace

std::vector<std::size_t> last_uses(const Plan& plan) {
  std::vector<std::size_t> last(plan.buffers.size());
  for (std::size_t step = 0; step < plan.steps.size(); ++step) {
    for (const Location& operand : plan.steps[step].operands) {
      last[operand.buffer] = step;
    }
  }
  return last;
}

std::optional<AnyProblem> in_place_problem(const Plan& plan, const Step& step, std::size_t input,
                                           std::size_t output) {
  const Location& source = step.operands[input];
  const Location& target = step.operands[output];
  const Buffer& buffer = plan.buffers[source.buffer];
  if (source.view != target.view || source.view.size() != buffer.operand.size() ||
      target.view.size() != plan.buffers[target.buffer].operand.size()) {
    return std::nullopt;
  }
  std::vector<Operand> operands(step.problem->operands().begin(), step.problem->operands().end());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (step.operands[i].buffer != source.buffer) continue;
    if (step.operands[i] != source || operands[i].is_written()) return std::nullopt;
    operands[output].aliases |= 1U << i;
  }
  AnyProblem problem(step.problem->capability(), step.problem->params(), std::move(operands));
  if (!step.backend.query(problem).accepted) return std::nullopt;
  return problem;
}

void reuse_in_place(Plan& plan) {
  std::vector<std::size_t> last = last_uses(plan);
  std::vector<std::size_t> renamed(plan.buffers.size());
  std::ranges::iota(renamed, 0);
  for (std::size_t now = 0; now < plan.steps.size(); ++now) {
    Step& step = plan.steps[now];
    for (Location& operand : step.operands) {
      operand.buffer = renamed[operand.buffer];
    }
    if (!step.problem || !step.problem->capability().in_place) continue;
    for (std::size_t output = 0; output < step.operands.size(); ++output) {
      for (std::size_t input = 0; step.writes(output) && input < output; ++input) {
        const std::size_t source = step.operands[input].buffer;
        if (last[source] != now || !are_temporaries_at_home(plan, step, input, output)) continue;
        const std::optional<AnyProblem> problem = in_place_problem(plan, step, input, output);
        if (!problem) continue;
        std::size_t& target = step.operands[output].buffer;
        step.problem = problem;
        last[source] = last[target];
        target = renamed[target] = source;
        break;
      }
    }
  }
}

std::size_t MemoryPlan::bytes() const {
  std::size_t total = 0;
  for (const Space& space : spaces) {
    total += space.bytes;
  }
  return total;
}

MemoryPlan plan_memory(const Plan& plan) {
  // Threads take the same shares of equal tensors. One that lies over another of a different size
  // must first take its lines from other cores, so a little more memory is worth spending.
  constexpr std::size_t kLeastShared = 64 << 10;
  constexpr std::size_t kMostSpent = 4 << 20;
  MemoryPlan tight = place_temporaries(plan, std::numeric_limits<std::size_t>::max());
  if (tight.bytes() <= kLeastShared) return tight;
  MemoryPlan roomy = place_temporaries(plan, kLeastShared);
  return roomy.bytes() <= tight.bytes() + kMostSpent ? roomy : tight;
}

}  // namespace graft::detail
