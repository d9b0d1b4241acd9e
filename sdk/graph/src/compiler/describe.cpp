#include "compiler/describe.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace graft::detail {
namespace {

constexpr std::string_view kHost = "the host";

std::string_view space_of(const Backend& backend) {
  return backend.uses_host_memory() ? kHost : backend.name();
}

/// A buffer as the steps so far have left it.
struct State {
  std::vector<std::string_view> spaces{
      kHost};  ///< Where it is current; first where it was written.
  std::vector<std::size_t> writers{};
};

template <class T>
bool add_once(std::vector<T>& list, const T& value) {
  if (std::ranges::find(list, value) != list.end()) return false;
  list.push_back(value);
  return true;
}

void note_read(const Buffer& buffer, State& state, std::string_view space, StepInfo& info) {
  // A constant stays wherever its first call has taken it.
  if (buffer.kind == Buffer::Kind::constant) return;
  if (buffer.kind == Buffer::Kind::argument) add_once(info.arguments, buffer.position);
  for (const std::size_t writer : state.writers) {
    add_once(info.producers, writer);
  }
  if (!add_once(state.spaces, space)) return;
  add_once(state.spaces, kHost);  // Devices exchange data through it.
  info.transfers.push_back(fmt::format(
      "{} from {} to {}", to_string(Layout::dense(buffer.operand.dtype, buffer.operand.shape)),
      state.spaces[0], space));
}

}  // namespace

std::vector<StepInfo> describe(const Plan& plan) {
  std::vector<StepInfo> infos;
  std::vector<State> states(plan.buffers.size());
  for (const Step& step : plan.steps) {
    StepInfo info{std::string(step.problem.capability().name), step.backend.name(),
                  to_string(step.problem), step.operations, step.declined};
    for (std::size_t i = 0; i < step.operands.size(); ++i) {
      const Buffer& buffer = plan.buffers[step.operands[i].buffer];
      State& state = states[step.operands[i].buffer];
      if (!step.problem.operands()[i].is_written()) {
        note_read(buffer, state, space_of(step.backend), info);
        continue;
      }
      if (step.operands[i].view.size() == buffer.operand.size()) state.writers.clear();
      state.writers.push_back(infos.size());
      state.spaces = {space_of(step.backend)};
    }
    infos.push_back(std::move(info));
  }
  return infos;
}

}  // namespace graft::detail
