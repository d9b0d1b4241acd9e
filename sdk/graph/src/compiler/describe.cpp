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
  std::vector<std::string_view> spaces;  ///< Where it is current; first where it was written.
  std::vector<std::size_t> writers;
};

template <class T>
bool add_once(std::vector<T>& list, const T& value) {
  if (std::ranges::contains(list, value)) return false;
  list.push_back(value);
  return true;
}

class Describer {
 public:
  /// `around` has what all the steps of this plan share.
  Describer(const Plan& plan, StepInfo around, std::vector<StepInfo>& infos)
      : plan_(plan), around_(std::move(around)), infos_(infos), states_(plan.buffers.size()) {}

  /// The plan's arguments start in this memory.
  void run(std::string_view space) && {
    for (State& state : states_) {
      state.spaces = {space};
    }
    for (const Step& step : plan_.steps) {
      add(step);
    }
  }

 private:
  void add(const Step& step) {
    StepInfo info = around_;
    info.capability =
        step.problem ? std::string(step.problem->capability().name) : step.control->name;
    info.backend = step.backend.name();
    info.operands = step.problem ? to_string(*step.problem) : step.control->summary;
    info.operations = step.operations;
    info.declined = step.declined;
    info.labels = step.labels;
    const std::size_t number = infos_.size();
    for (std::size_t i = 0; i < step.operands.size(); ++i) {
      const bool is_predicate = step.control && i >= step.control->arguments;
      if (!step.writes(i))
        note_read(step.operands[i], is_predicate ? kHost : space_of(step.backend), info);
    }
    for (std::size_t i = 0; i < step.operands.size(); ++i) {
      if (step.writes(i)) note_write(step.operands[i], space_of(step.backend), number);
    }
    infos_.push_back(std::move(info));
    for (std::size_t i = 0; step.control && i < step.control->bodies.size(); ++i) {
      StepInfo inside{};
      inside.parent = number;
      inside.is_in_else = i == 1;
      Describer(step.control->bodies[i], inside, infos_).run(space_of(step.backend));
    }
  }

  void note_read(const Location& operand, std::string_view space, StepInfo& info) {
    const Buffer& buffer = plan_.buffers[operand.buffer];
    State& state = states_[operand.buffer];
    // A constant stays wherever its first call has taken it.
    if (buffer.kind == Buffer::Kind::constant) return;
    if (buffer.kind == Buffer::Kind::argument && !around_.parent)
      add_once(info.arguments, buffer.position);
    for (const std::size_t writer : state.writers) {
      add_once(info.producers, writer);
    }
    if (!add_once(state.spaces, space)) return;
    add_once(state.spaces, kHost);  // Devices exchange data through it.
    info.transfers.push_back(fmt::format(
        "{} from {} to {}", to_string(Layout::dense(buffer.operand.dtype, buffer.operand.shape)),
        state.spaces[0], space));
  }

  void note_write(const Location& operand, std::string_view space, std::size_t number) {
    State& state = states_[operand.buffer];
    if (operand.view.size() == plan_.buffers[operand.buffer].operand.size()) state.writers.clear();
    state.writers.push_back(number);
    state.spaces = {space};
  }

  const Plan& plan_;
  StepInfo around_;
  std::vector<StepInfo>& infos_;
  std::vector<State> states_;
};

}  // namespace

std::vector<StepInfo> describe(const Plan& plan) {
  std::vector<StepInfo> infos;
  Describer(plan, {}, infos).run(kHost);
  return infos;
}

}  // namespace graft::detail
