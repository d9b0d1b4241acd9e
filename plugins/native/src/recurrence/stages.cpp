#include "recurrence/stages.hpp"

#include <algorithm>
#include <bitset>
#include <map>
#include <ranges>

#include "elementwise/plain_loops.hpp"
#include "loops/workspace.hpp"

namespace graft::native {
namespace {

using Set = std::bitset<GRAFT_MAP_MAX_INSTRUCTIONS + GRAFT_MAP_MAX_INPUTS + GRAFT_MAP_MAX_OUTPUTS>;

struct Value {
  Opcode opcode;
  DType dtype;
  std::vector<std::size_t> arguments{};  ///< A carry's one argument is its next value.
  graft_immediate immediate{};
  Stages::Place place{};

  bool is_computed() const { return opcode_info(opcode).arity > 0; }
};

/// The step as a graph with cycles. Its first values are the inputs, and each carry's next value is
/// a computed one that is no other carry's.
struct StepGraph {
  explicit StepGraph(const Recurrence::Params& params) {
    const MapProgram& step = params.step;
    values.resize(step.input_count, {Opcode::input, DType::u8});
    for (const Instruction& instruction : instructions_of(step)) {
      add(instruction);
    }
    Set taken;
    for (std::size_t carry = 0; carry < step.output_count; ++carry) {
      std::size_t next = numbers[step.outputs[carry]];
      if (!values[next].is_computed() || taken[next]) {
        values.push_back({Opcode::cast, values[next].dtype, {next}});
        next = values.size() - 1;
      }
      taken.set(next);
      values[carry] = {Opcode::input, values[next].dtype, {next}};
    }
  }

  void add(const Instruction& instruction) {
    Value value{opcode_of(instruction), result_of(instruction), {}, instruction.immediate};
    for (const std::size_t i : std::span(instruction.arguments, opcode_info(value.opcode).arity)) {
      value.arguments.push_back(numbers[i]);
    }
    const bool is_input = value.opcode == Opcode::input;
    numbers.push_back(is_input ? instruction.immediate.integer : values.size());
    (is_input ? values[numbers.back()] : values.emplace_back()) = std::move(value);
  }

  /// The values that depend on each other, each group after those that it reads.
  std::vector<std::vector<std::size_t>> components() const {
    std::vector<Set> behind(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      mark(i, behind[i]);
    }
    // Members of a cycle have the same values behind them, and whatever reads them has more.
    std::map<std::pair<std::size_t, std::string>, std::vector<std::size_t>> groups;
    for (std::size_t i = 0; i < values.size(); ++i) {
      groups[{behind[i].count(), behind[i].to_string()}].push_back(i);
    }
    std::vector<std::vector<std::size_t>> ordered;
    ordered.reserve(groups.size());
    for (auto& group : groups) {
      ordered.push_back(std::move(group.second));
    }
    return ordered;
  }

  void mark(std::size_t value, Set& seen) const {
    if (seen[value]) return;
    seen.set(value);
    for (const std::size_t argument : values[value].arguments) {
      mark(argument, seen);
    }
  }

  std::vector<Value> values;
  std::vector<std::size_t> numbers;  ///< Each instruction's value.
};

Stages::Action action_of(const std::vector<Value>& values, const Value& value,
                         const Machine& machine) {
  const DType dtype = values[value.arguments.back()].dtype;
  Stages::Action action{nullptr, value.place};
  for (std::size_t i = 0; i < value.arguments.size(); ++i) {
    action.arguments[i] = values[value.arguments[i]].place;
  }
  if (value.opcode == Opcode::cast) {
    action.loop = cast_loop(dtype, value.dtype, machine);
  } else {
    action.loop = is_float(dtype) ? machine.floats(dtype).instruction(value.opcode)
                                  : integer_loop(value.opcode, dtype, machine);
  }
  return action;
}

/// The argument beside `known`, if the value takes that once, and as good as first.
const Value* beside(const std::vector<Value>& values, const Value& value, std::size_t known) {
  const std::vector<std::size_t>& in = value.arguments;
  if (in.size() != 2 || in[0] == in[1]) return nullptr;
  if (in[0] == known) return &values[in[1]];
  const bool commutes = value.opcode != Opcode::subtract && value.opcode != Opcode::divide;
  return in[1] == known && commutes ? &values[in[0]] : nullptr;
}

/// One loop for a cycle on single elements, if it has a form that can stay in a register. An affine
/// cycle's product is left to the vectorised action that follows.
std::optional<Stages::Action> running_action(const std::vector<Value>& values,
                                             const std::vector<std::size_t>& cycle) {
  const Value& first = values[cycle[1]];
  const Value* factor = beside(values, first, cycle[0]);
  if (!factor || values[cycle[0]].arguments[0] != cycle.back()) return std::nullopt;
  Stages::Action action{nullptr, values[cycle.back()].place, {factor->place}};
  if (cycle.size() == 2) {
    action.loop = running_loop(first.opcode, first.dtype);
  } else if (cycle.size() == 3 && first.opcode == Opcode::multiply &&
             values[cycle[2]].opcode == Opcode::add) {
    const Value* term = beside(values, values[cycle[2]], cycle[1]);
    if (!term || term == &values[cycle[0]]) return std::nullopt;
    action.loop = running_affine_loop(first.dtype);
    action.arguments[1] = term->place;
  }
  return action.loop ? std::optional(action) : std::nullopt;
}

/// Gives a cycle on single elements its single steps, each of which may read the one before. The
/// first may read the last, which is then its carry.
void add_single_steps(const std::vector<Value>& values, std::span<const std::size_t> computed,
                      Stages::Stage& stage) {
  const auto has_step = [&](std::size_t member) {
    return single_step(values[member].opcode, values[member].dtype, 0) != nullptr;
  };
  const auto backwards = std::views::reverse(computed);
  const auto last = std::ranges::find_if(backwards, has_step);
  if (last == backwards.end()) return;
  stage.latest = values[*last].place;
  stage.latest.offset -= stage.latest.bytes;
  Stages::Place latest = stage.latest;
  for (std::size_t i = 0; i < computed.size(); ++i) {
    if (!has_step(computed[i])) continue;
    const Value& value = values[computed[i]];
    unsigned from_latest = 0;
    for (std::size_t k = 0; k < value.arguments.size(); ++k) {
      if (values[value.arguments[k]].place.offset == latest.offset) from_latest |= 1U << k;
    }
    stage.actions[i].single = single_step(value.opcode, value.dtype, from_latest);
    latest = value.place;
  }
}

Stages::Stage stage_of(const std::vector<Value>& values, const std::vector<std::size_t>& component,
                       Index width, const Machine& machine) {
  Stages::Stage stage{.actions = {}, .stepwise = component.size() > 1};
  std::span<const std::size_t> left = component;
  if (stage.stepwise && width == 1) {
    if (const auto running = running_action(values, component)) {
      stage = {{*running}, false};
      left = left.first(left.size() - 1);
    }
  }
  // A cycle's carries come first.
  while (!left.empty() && !values[left.front()].is_computed()) {
    left = left.subspan(1);
  }
  for (const std::size_t member : left) {
    stage.actions.push_back(action_of(values, values[member], machine));
  }
  if (stage.stepwise && width == 1) add_single_steps(values, left, stage);
  return stage;
}

}  // namespace

Stages::Stages(const Recurrence::Params& params, Index steps, Index width, const Machine& machine) {
  StepGraph graph(params);
  std::vector<Value>& values = graph.values;
  const std::size_t carries = params.step.output_count;
  WorkspaceLayout layout;
  for (Value& value : std::span(values).subspan(carries)) {
    const Index bytes = bytes_of(value.dtype);
    layout.reserve(width * bytes);
    value.place = {layout.reserve(steps * width * bytes), bytes};
    if (value.opcode != Opcode::constant) continue;
    const BlockLoop narrow =
        cast_loop(is_float(value.dtype) ? DType::f64 : DType::i64, value.dtype, machine);
    narrow(&constants.emplace_back(Constant{value.place, 0}).bits, &value.immediate, nullptr,
           nullptr, 1);
  }
  buffer_bytes = layout.size();
  for (Value& carry : std::span(values).first(carries)) {
    carry.place = values[carry.arguments[0]].place;
    carry.place.offset -= width * carry.place.bytes;
  }

  for (const std::vector<std::size_t>& component : graph.components()) {
    Stage stage = stage_of(values, component, width, machine);
    if (!stage.actions.empty()) stages.push_back(std::move(stage));
  }
  for (const Value& input : std::span(values).first(params.step.input_count)) {
    inputs.push_back(input.place);
  }
  for (const std::size_t instruction : std::span(params.kept, params.kept_count)) {
    kept.push_back(values[graph.numbers[instruction]].place);
  }
}

}  // namespace graft::native
