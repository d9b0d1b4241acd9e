#include "elementwise/schedule.hpp"

#include <optional>

#include "elementwise/chain.hpp"
#include "loops/workspace.hpp"

namespace graft::native {
namespace {

using Action = Schedule::Action;
using Location = Schedule::Location;
using Value = Expression::Value;

class Scheduler {
 public:
  Scheduler(const Expression& expression, const Tiling& tiling, std::span<const Operand> operands,
            Outputs outputs, const Machine& machine)
      : values_(expression.values),
        outputs_(expression.outputs),
        tiling_(tiling),
        operands_(operands),
        machine_(machine),
        stored_(outputs == Outputs::stored ? outputs_.size() : 0),
        states_(values_.size()) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      add({Location::Kind::operand, 0});
      schedule_.operand_bytes.push_back(bytes_of(operands[i].dtype));
      if (!tiling.is_uniform(i)) schedule_.moving_operands.push_back(i);
    }
    for (std::size_t i = 0; i < values_.size(); ++i) {
      states_[i].readers_left = values_[i].readers;
    }
    choose_chain(expression.chain, outputs);
  }

  Schedule finish() && {
    if (is_plain_move()) {
      schedule_.result = values_[outputs_[0]].stream;
      schedule_.each_box = {
          transfer(Action::Kind::move, schedule_.result, outputs_[0], operand_of(0))};
      return std::move(schedule_);
    }
    // Every input is read before any output is written.
    for (const bool sources : {true, false}) {
      for (std::size_t i = 0; i < values_.size(); ++i) {
        const bool is_source = values_[i].kind != Expression::Kind::computed;
        if (values_[i].readers == 0 || is_source != sources) continue;
        states_[i].location = is_source ? place_source(i) : place_computed(i);
      }
    }
    schedule_.result =
        schedule_.chain.sum_lanes > 0 ? new_block(outputs_[0]) : block_of(outputs_[0]);
    for (std::size_t output = 0; output < stored_; ++output) {
      const std::size_t from = block_of(outputs_[output]);
      if (from == operand_of(output)) continue;
      schedule_.each_box.push_back(
          transfer(Action::Kind::scatter, from, outputs_[output], operand_of(output)));
    }
    schedule_.buffer_bytes = buffers_.size();
    if (schedule_.chain.routine != nullptr) link_actions(schedule_, tiling_, machine_);
    choose_prefetches();
    return std::move(schedule_);
  }

 private:
  struct State {
    std::size_t location = 0;
    std::optional<std::size_t> spread{};
    int readers_left = 0;
    bool temporary = false;
  };

  /// One instruction's own loop is as quick as a chain, and a short box has no long stretch.
  void choose_chain(ChainRoutine routine, Outputs outputs) {
    if (routine == nullptr || tiling_.box_size() < kChainElements) return;
    // A kept output's operand is the caller's affair.
    const std::size_t own_operands = operands_.size() - (stored_ == 0 ? 1 : 0);
    const bool sums = outputs == Outputs::summed && has_long_rows(tiling_);
    const bool by_rows = sums || (has_long_rows(tiling_) && gains_from_rows(tiling_, own_operands));
    const auto is_link = [](const Value& value) {
      return value.link && value.readers > 0 && !value.uniform;
    };
    if (!by_rows && std::ranges::count_if(values_, is_link) < 2) return;
    const Index lanes = sums ? machine_.floats(operands_.back().dtype).lanes : 0;
    schedule_.chain = {routine, values_[outputs_[0]].bytes, by_rows, lanes};
  }

  /// Whether it only copies a plane at a time into consecutive rows, from elements so close
  /// together that nothing is transposed in registers.
  bool is_plain_move() const {
    constexpr Index kMostApart = 3;
    const Value& value = values_[outputs_[0]];
    const std::size_t inner = tiling_.rank() - 1;
    return stored_ == 1 && value.kind == Expression::Kind::input && !value.uniform &&
           operands_.back().aliases == 0 && tiling_.stride(inner, operand_of(0)) == 1 &&
           std::abs(tiling_.stride(inner, value.stream)) <= kMostApart &&
           tiling_.box_extent(inner - 1) * tiling_.box_extent(inner) == tiling_.box_size();
  }

  /// Whether computations can reach an operand where it lies.
  bool serves_in_place(std::size_t operand) const {
    const Index stride = tiling_.stride(tiling_.rank() - 1, operand);
    const bool only_keeps_input =
        stored_ == 0 && values_[outputs_[0]].kind == Expression::Kind::input;
    return tiling_.is_dense(operand) || (only_keeps_input && stride == 1) ||
           (schedule_.chain.by_rows && has_plain_rows(tiling_, operand));
  }

  /// Only a box's first actions load operands, so memory would idle while the others run.
  void choose_prefetches() {
    // Operands smaller than this tend to stay in the last cache, where asking early only costs.
    constexpr Index kFarBytes = 32 << 20;
    constexpr std::size_t kLeastActions = 3;
    Index bytes = 0;
    for (const std::size_t i : schedule_.moving_operands) {
      const bool is_input_too = i >= operand_of(0) && operands_[i].aliases != 0;
      if (!tiling_.is_dense(i) || is_input_too) continue;
      schedule_.prefetched_operands.push_back(i);
      bytes += std::min(operands_[i].size(), kFarBytes) * schedule_.operand_bytes[i];
    }
    if (bytes < kFarBytes || schedule_.each_box.size() < kLeastActions) {
      schedule_.prefetched_operands.clear();
    }
  }

  std::size_t operand_of(std::size_t output) const { return operands_.size() - stored_ + output; }

  std::size_t add(Location location) {
    schedule_.locations.push_back(location);
    return schedule_.locations.size() - 1;
  }

  /// The spare line keeps buffers from lying a multiple of 4 KB apart, which slows loads.
  std::size_t new_buffer(Index bytes) {
    const Index offset = buffers_.reserve(bytes + kCacheLine);
    return add({Location::Kind::buffer, static_cast<std::uint64_t>(offset)});
  }
  std::size_t new_block(std::size_t value) {
    return new_buffer(values_[value].bytes * tiling_.box_size());
  }

  Action transfer(Action::Kind kind, std::size_t block, std::size_t value,
                  std::size_t stream) const {
    const Index bytes = values_[value].bytes;
    return {kind, block, {}, nullptr, machine_.copy_routine(bytes), stream, bytes};
  }

  /// The location that holds a value for every element of a box.
  std::size_t block_of(std::size_t value) {
    State& state = states_[value];
    if (!values_[value].uniform) return state.location;
    if (!state.spread) {
      state.spread = new_block(value);
      schedule_.once.push_back(transfer(Action::Kind::spread, *state.spread, value, 0));
      schedule_.once.back().arguments[0] = state.location;
    }
    return *state.spread;
  }

  /// Whether writing this operand would change an input that is yet to be read.
  bool overwrites_input(const Operand& output) const {
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const bool pending =
          values_[i].kind == Expression::Kind::input && states_[i].readers_left > 0;
      if (pending && ((output.aliases >> values_[i].stream) & 1) != 0) return true;
    }
    return false;
  }

  /// The output operand in which a value can be made, if there is one.
  std::optional<std::size_t> home_of(std::size_t value) const {
    for (std::size_t output = 0; output < stored_; ++output) {
      const std::size_t operand = operand_of(output);
      if (outputs_[output] == value && serves_in_place(operand) &&
          !overwrites_input(operands_[operand])) {
        return operand;
      }
    }
    return std::nullopt;
  }

  /// Whether an input is itself an output, and another output might be stored over it first.
  bool needs_saving(std::size_t value) const {
    const auto replaces_it = [&](const Operand& operand) {
      return ((operand.aliases >> values_[value].stream) & 1) != 0;
    };
    return std::ranges::contains(outputs_, value) &&
           std::ranges::any_of(operands_.last(stored_), replaces_it);
  }

  std::size_t place_source(std::size_t i) {
    const Value& value = values_[i];
    if (value.kind == Expression::Kind::constant)
      return add({Location::Kind::constant, value.bits});
    const bool is_input = value.kind == Expression::Kind::input;
    if (is_input && (value.uniform || (serves_in_place(value.stream) && !needs_saving(i)))) {
      return value.stream;
    }
    const std::optional<std::size_t> home = home_of(i);
    const std::size_t block = home ? *home : new_block(i);
    const auto kind = is_input ? Action::Kind::gather : Action::Kind::count;
    schedule_.each_box.push_back(transfer(kind, block, i, value.stream));
    return block;
  }

  std::size_t place_computed(std::size_t i) {
    const Value& value = values_[i];
    Action action{.kind = Action::Kind::compute, .loop = value.loop};
    action.link = value.link.value_or(action.link);
    action.arity = value.arguments.size();
    for (std::size_t j = 0; j < value.arguments.size(); ++j) {
      const std::size_t argument = value.arguments[j];
      const bool as_it_is =
          value.uniform || value.takes_singles || schedule_.chain.routine != nullptr;
      action.arguments[j] = as_it_is ? states_[argument].location : block_of(argument);
      State& state = states_[argument];
      if (--state.readers_left == 0 && state.temporary) {
        free_blocks_[values_[argument].bytes].push_back(state.location);
      }
    }
    action.result = value.uniform ? new_buffer(0) : result_block(i);
    (value.uniform ? schedule_.once : schedule_.each_box).push_back(action);
    return action.result;
  }

  std::size_t result_block(std::size_t value) {
    if (const std::optional<std::size_t> home = home_of(value)) return *home;
    states_[value].temporary = true;
    std::vector<std::size_t>& free = free_blocks_[values_[value].bytes];
    if (free.empty()) return new_block(value);
    const std::size_t block = free.back();
    free.pop_back();
    return block;
  }

  const std::vector<Value>& values_;
  const std::vector<std::size_t>& outputs_;
  const Tiling& tiling_;
  std::span<const Operand> operands_;
  const Machine& machine_;
  std::size_t stored_;
  std::vector<State> states_;
  std::array<std::vector<std::size_t>, 9> free_blocks_;  ///< By the size of their elements.
  WorkspaceLayout buffers_;
  Schedule schedule_;
};

}  // namespace

Schedule schedule(const Expression& expression, const Tiling& tiling,
                  std::span<const Operand> operands, Outputs outputs, const Machine& machine) {
  return Scheduler(expression, tiling, operands, outputs, machine).finish();
}

Index box_elements(const Expression& expression, const Machine& machine) {
  // Below the first, calls cost more than cache misses would; past the second, nothing is gained.
  constexpr Index kLeast = 256;
  constexpr Index kMost = 4096;
  // Costly loops are long enough for the next box to start arriving, and that needs room too.
  const bool is_costly =
      expression.chain == nullptr && std::ranges::any_of(expression.values, &Value::is_costly);
  return std::clamp(machine.l1_bytes / (is_costly ? 2 : 1) / expression.bytes_per_element, kLeast,
                    kMost);
}

}  // namespace graft::native
