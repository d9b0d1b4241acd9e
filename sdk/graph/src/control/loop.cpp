#include "control/loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/program.hpp>
#include <graft/graph/views.hpp>

#include "control/motion.hpp"
#include "operations/elementwise.hpp"
#include "region.hpp"
#include "transforms/batching.hpp"
#include "transforms/forward.hpp"

namespace graft::detail {
namespace {

Shape slice_shape(const Array& input) { return input.shape().subrange(1, input.rank()); }

/// The draft with new placeholders for parameters, and with invariants and literals in their place.
LoopDraft with_fresh_parameters(const LoopDraft& draft) {
  LoopDraft fresh{draft.length, draft.from};
  fresh.moves_elementwise = draft.moves_elementwise;
  Bindings all = draft.invariants;
  for (std::size_t i = 0; i < draft.carries.size(); ++i) {
    const Array& initial = draft.carries.inputs[i];
    const Array carry = fresh.carries.add_whole(initial);
    // One that never changes is an invariant.
    const Array& parameter = draft.carries.parameters[i];
    all.add(parameter, is_same(draft.next[i], parameter) ? initial : carry);
  }
  for (std::size_t i = 0; i < draft.slices.size(); ++i) {
    const Array& input = draft.slices.inputs[i];
    const auto& operation = input.node().operation;
    all.add(draft.slices.parameters[i],
            is_literal(*operation) ? make_array(operation, {}, input.dtype(), slice_shape(input))
                                   : fresh.slices.add_slice(input));
  }
  const Arrays results =
      substituted(chained(draft.next, draft.outputs), all.parameters, all.inputs);
  fresh.next.assign(results.begin(), results.begin() + std::ssize(draft.next));
  fresh.outputs.assign(results.begin() + std::ssize(draft.next), results.end());
  return fresh;
}

/// The slices that the body reads.
Bindings used_slices(const LoopDraft& draft, const Arrays& results) {
  const std::size_t carries = draft.carries.size();
  const Region region(results, chained(draft.carries.parameters, draft.slices.parameters));
  std::vector<bool> used(region.size());
  for (std::size_t i = carries + draft.slices.size(); i < region.size(); ++i) {
    region.mark_inputs(i, used);
  }
  for (const Array& result : results) {
    if (const std::optional<std::size_t> member = region.find(result)) used[*member] = true;
  }
  Bindings kept;
  for (std::size_t i = 0; i < draft.slices.size(); ++i) {
    if (used[carries + i]) kept.add(draft.slices.parameters[i], draft.slices.inputs[i]);
  }
  return kept;
}

LoopResults close_loop(const LoopDraft& draft) {
  const Arrays results = chained(draft.next, draft.outputs);
  const Bindings slices = used_slices(draft, results);
  auto [body, captured] = close_over(chained(draft.carries.parameters, slices.parameters), results);
  const auto loop = std::make_shared<Loop>(std::move(body), draft, slices.size());
  const Array whole =
      make_compound(loop, chained(chained(draft.carries.inputs, slices.inputs), captured));
  LoopResults made{make_results(whole, draft.next), {}};
  for (const Array& output : std::span(loop->body.results()).subspan(loop->carries)) {
    made.stacked.push_back(loop->stacked(whole, output));
  }
  return made;
}

}  // namespace

Array Bindings::add_whole(const Array& input) {
  add(placeholder_like(input), input);
  return parameters.back();
}

Array Bindings::add_slice(const Array& input) {
  add(placeholder(input.dtype(), slice_shape(input)), input);
  return parameters.back();
}

LoopResults make_loop(LoopDraft draft) {
  if (draft.length == 0) {
    for (Array& output : draft.outputs) {
      output = zeros(joined({0}, output.shape()), output.dtype());
    }
    return {draft.carries.inputs, draft.outputs};
  }
  const Motion motion(with_fresh_parameters(draft));
  LoopResults made = close_loop(motion.remainder());
  made.stacked = motion.outputs_from(made.stacked);
  return made;
}

std::pair<Leaves, Leaves> loop(std::string_view name, const LoopBody& body, const Leaves& carries,
                               const Leaves& inputs, From from) {
  const Tracing tracing;
  LoopDraft draft{common_extent(name, inputs), from};
  for (const Array& carry : carries) {
    draft.carries.add_whole(carry);
  }
  for (const Array& input : inputs) {
    draft.slices.add_slice(input);
  }
  std::tie(draft.next, draft.outputs) = body(draft.carries.parameters, draft.slices.parameters);
  expect_alike(name, "the body's carry", "the initial one", draft.next, carries);
  auto [last, stacked] = make_loop(std::move(draft));
  return {std::move(last), std::move(stacked)};
}

std::string Loop::details() const {
  return fmt::format("{} steps from the {}, {} carried, {} sliced", length,
                     from == From::first ? "first" : "last", carries, slices);
}

Array Loop::stacked(const Array& whole, const Array& value) const {
  return make_result(whole, carries + body.number_of(value), value.dtype(),
                     joined({length}, value.shape()));
}

std::size_t Loop::position_of(std::size_t index) const {
  if (index < carries) return index;
  const auto outputs = std::span(body.results()).subspan(carries);
  const auto found = std::ranges::find(outputs, &value_of(index).node(),
                                       [](const Array& output) { return &output.node(); });
  return carries + (found - outputs.begin());
}

Arrays Loop::stacked_values(const Arrays& results) const {
  Arrays values;
  for (const Array& result : results) {
    if (index_of(result) >= carries) values.push_back(value_of(index_of(result)));
  }
  return values;
}

LoopDraft Loop::reopened(const Arrays& inputs) const {
  LoopDraft draft{length, from};
  for (std::size_t i = carries; i < inputs.size(); ++i) {
    (is_invariant(i) ? draft.invariants : draft.slices).add(body.parameters()[i], inputs[i]);
  }
  return draft;
}

Arrays Loop::in_order_of(const Arrays& results, const LoopResults& made) const {
  Arrays ordered;
  auto next_stacked = made.stacked.begin();
  for (const Array& result : results) {
    ordered.push_back(index_of(result) < carries ? made.last[index_of(result)] : *next_stacked++);
  }
  return ordered;
}

std::vector<bool> Loop::reached_from(std::vector<bool> parameters, bool by_floats_only) const {
  for (bool grew = true; grew;) {
    std::vector<bool> reached = parameters;
    for (const Array& value : std::span(body.values()).subspan(parameters.size())) {
      const bool reads_one = std::ranges::any_of(
          value.node().inputs, [&](const Array& input) { return reached[body.number_of(input)]; });
      reached.push_back(reads_one && (!by_floats_only || is_float(value.dtype())));
    }
    grew = false;
    for (std::size_t carry = 0; carry < carries; ++carry) {
      if (parameters[carry] || !reached[body.number_of(next()[carry])]) continue;
      parameters[carry] = grew = true;
    }
  }
  return parameters;
}

std::vector<bool> Loop::reads(const Arrays& results) const {
  Arrays wanted = stacked_values(results);
  for (const Array& result : results) {
    if (index_of(result) < carries) wanted.push_back(body.parameters()[index_of(result)]);
  }
  std::vector<bool> followed(carries);
  for (;;) {
    std::vector<bool> read = body.parameters_behind(wanted);
    const std::size_t known = wanted.size();
    for (std::size_t carry = 0; carry < carries; ++carry) {
      if (read[carry] && !followed[carry]) wanted.push_back(next()[carry]);
      followed[carry] = read[carry];
    }
    if (wanted.size() == known) return read;
  }
}

Arrays Loop::restricted(const Arrays& results, const Arrays& inputs) const {
  const std::vector<bool> read = reads(results);
  LoopDraft draft = reopened(inputs);
  for (std::size_t carry = 0; carry < carries; ++carry) {
    if (!read[carry]) continue;
    draft.carries.add(body.parameters()[carry], inputs[carry]);
    draft.next.push_back(next()[carry]);
  }
  draft.outputs = stacked_values(results);
  LoopResults made = make_loop(std::move(draft));
  made.last = scattered_over(std::span(made.last), read);
  return in_order_of(results, made);
}

Tangents Loop::push_forward_all(const Arrays& results, const Arrays& tangents) const {
  const Arrays& inputs = inputs_behind(results);
  std::vector<bool> active = reached_from(which_have_values(tangents), true);
  LoopDraft draft = reopened(inputs);
  for (std::size_t carry = 0; carry < carries; ++carry) {
    draft.carries.add(body.parameters()[carry], inputs[carry]);
  }
  Arrays seeds = tangents;
  for (std::size_t i = 0; i < carries + slices; ++i) {
    if (!active[i]) continue;
    seeds[i] = i < carries ? draft.carries.add_whole(or_zeros(tangents[i], inputs[i]))
                           : draft.slices.add_slice(tangents[i]);
  }
  const Tangents step =
      push_forward(chained(next(), stacked_values(results)), {body.parameters(), seeds});

  // The tangents that are not zero follow the values, among the carries and among the outputs.
  const auto first_output = static_cast<std::ptrdiff_t>(carries);
  draft.next.assign(step.values.begin(), step.values.begin() + first_output);
  draft.outputs.assign(step.values.begin() + first_output, step.values.end());
  const std::size_t outputs = draft.outputs.size();
  const std::vector<bool> moving = which_have_values(std::span(step.tangents).subspan(carries));
  active.resize(carries);
  for (std::size_t i = 0; i < step.values.size(); ++i) {
    if (i < carries ? !active[i] : !moving[i - carries]) continue;
    (i < carries ? draft.next : draft.outputs)
        .push_back(or_zeros(step.tangents[i], step.values[i]));
  }
  const LoopResults made = make_loop(std::move(draft));
  return {in_order_of(results, made),
          in_order_of(results, {scattered_over(std::span(made.last).subspan(carries), active),
                                scattered_over(std::span(made.stacked).subspan(outputs), moving)})};
}

Arrays Loop::batched_all(const Arrays& results, const Batched& batch) const {
  LoopDraft draft{length, from};
  Batched parameters{batch.size, batch.arrays, reached_from(batch.varies, false)};
  for (std::size_t i = 0; i < carries + slices; ++i) {
    const Array input = parameters.varies[i] ? batch.spread(i) : batch.arrays[i];
    parameters.arrays[i] =
        i < carries ? draft.carries.add_whole(input)
                    : draft.slices.add_slice(batch.varies[i] ? swapaxes(input, 0, 1) : input);
  }
  const Batched step =
      batched_graph(chained(next(), stacked_values(results)), body.parameters(), parameters);
  for (std::size_t i = 0; i < step.arrays.size(); ++i) {
    const bool is_shared = i < carries && !parameters.varies[i];
    (i < carries ? draft.next : draft.outputs)
        .push_back(is_shared ? step.arrays[i] : step.spread(i));
  }
  LoopResults made = make_loop(std::move(draft));
  made.last = Batched{batch.size, made.last, parameters.varies}.spread();
  for (Array& output : made.stacked) {
    output = swapaxes(output, 0, 1);
  }
  return in_order_of(results, made);
}

}  // namespace graft::detail
