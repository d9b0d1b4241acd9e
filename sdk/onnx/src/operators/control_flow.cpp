#include <algorithm>

#include "operators/table.hpp"

namespace graft::onnx::detail {
namespace {

using Arrays = std::vector<Array>;

Arrays arrays_of(std::span<const Value> values) {
  Arrays arrays;
  for (const Value& value : values) {
    expect(value.array.has_value(), "its body must give tensors here");
    arrays.push_back(value.array);
  }
  return arrays;
}

/// What a body gives may depend on anything that it captures.
Values as_data(std::span<const Array> arrays) {
  Values values(arrays.begin(), arrays.end());
  for (Value& value : values) {
    value.origin = Origin::data;
  }
  return values;
}

Array truth_of(const Array& x) { return reshape(cast(x, DType::boolean), {}); }

/// A branch of the program if both sides give alike tensors. Otherwise the choice is a shape.
Values choose(const Node& node) {
  const Array condition = truth_of(node[0]);
  const auto side = [&](bool taken) {
    return node.tracer.call(node.graph(taken ? "then_branch" : "else_branch"), {});
  };
  const auto decided = [&] { return side(node.value_of(condition).item<bool>()); };
  if (known_value(condition).has_value()) return decided();
  try {
    return as_data(cond(
        condition, [&] { return arrays_of(side(true)); }, [&] { return arrays_of(side(false)); }));
  } catch (const ShapeError&) {
    return decided();
  }
}

/// Whether a Loop goes on. If that takes a backend, the state is computed with it, so that the next
/// turn does not start from the first again.
bool goes_on(const Node& node, Values& state) {
  const Array condition = truth_of(arrays_of(std::span(state).first(1))[0]);
  if (const Array known = known_value(condition);
      known.has_value() && state[0].origin != Origin::data) {
    return known.item<bool>();
  }
  node.tracer.spend(16);  // About what running a program costs beside applying a node.
  for (Value& value : state) {
    if (value.array.has_value()) value.array = node.value_of(value.array);
  }
  return node.value_of(truth_of(state[0].array)).item<bool>();
}

/// Written out turn by turn, since a body may change its shapes and use the turn's number in them.
Values loop(const Node& node) {
  const Graph& body = node.graph("body");
  const std::int64_t most =
      node.has(0) ? node.known_integer(0) : std::numeric_limits<std::int64_t>::max();
  Values state = node.values();  // The condition, and what is carried.
  state.erase(state.begin());
  if (!node.has(1)) state[0] = ones({}, DType::boolean);
  expect(body.outputs.size() >= state.size(), "its body gives too few outputs");
  const auto turn = [&](std::int64_t number) {
    Values inputs = state;
    inputs.insert(inputs.begin(), Array::from({}, {number}))->known = Array::from({}, {number});
    return node.tracer.call(body, inputs);
  };

  std::vector<Arrays> gathered(body.outputs.size() - state.size());
  std::int64_t turns = 0;
  for (; turns < most && (!node.has(1) || goes_on(node, state)); ++turns) {
    const Values outputs = turn(turns);
    std::copy_n(outputs.begin(), state.size(), state.begin());
    for (std::size_t i = 0;
         const Array& output : arrays_of(std::span(outputs).subspan(state.size()))) {
      gathered[i++].push_back(output);
    }
  }
  Arrays stacked;
  if (turns > 0) {
    std::ranges::transform(gathered, std::back_inserter(stacked),
                           [](const Arrays& all) { return stack(all); });
  } else if (!gathered.empty()) {
    const Values outputs = turn(0);  // For their shapes.
    for (const Array& output : arrays_of(std::span(outputs).subspan(state.size()))) {
      stacked.push_back(zeros(joined({0}, output.shape()), output.dtype()));
    }
  }
  Values results(state.begin() + 1, state.end());
  std::ranges::copy(as_data(stacked), std::back_inserter(results));
  return results;
}

Array move_axis(const Array& x, std::int64_t from, std::int64_t to) {
  const Axes all = Dims::iota(x.rank());
  Integers order(all.begin(), all.end());
  const auto moved = static_cast<std::int64_t>(resolve_axis(from, x.rank()));
  order.erase(order.begin() + moved);
  order.insert(order.begin() + static_cast<std::int64_t>(resolve_axis(to, x.rank())), moved);
  return transpose(x, Axes(order));
}

Values scan_over(const Node& node) {
  const Graph& body = node.graph("body");
  const Arrays inputs = node.arrays();
  const std::int64_t scanned = node.integer("num_scan_inputs");
  const std::int64_t carried = std::ssize(inputs) - scanned;
  expect(scanned > 0 && carried >= 0 && std::ssize(body.outputs) >= carried,
         "num_scan_inputs does not fit its inputs and its body");
  const Integers input_axes = node.integers("scan_input_axes", scanned, 0);
  const Integers input_directions = node.integers("scan_input_directions", scanned, 0);
  Arrays rows;
  for (std::int64_t i = 0; i < scanned; ++i) {
    const Array leading = move_axis(inputs[carried + i], input_axes[i], 0);
    rows.push_back(input_directions[i] == 0 ? leading : flip(leading, 0));
  }
  const auto step = [&](Arrays state, const Arrays& slices) {
    state.insert(state.end(), slices.begin(), slices.end());
    const Arrays outputs = arrays_of(node.tracer.call(body, as_data(state)));
    return std::pair(Arrays(outputs.begin(), outputs.begin() + carried),
                     Arrays(outputs.begin() + carried, outputs.end()));
  };
  auto [results, stacked] = map_accum(step, Arrays(inputs.begin(), inputs.begin() + carried), rows);

  const Integers output_axes = node.integers("scan_output_axes", stacked.size(), 0);
  const Integers output_directions = node.integers("scan_output_directions", stacked.size(), 0);
  for (std::size_t i = 0; i < stacked.size(); ++i) {
    results.push_back(
        move_axis(output_directions[i] == 0 ? stacked[i] : flip(stacked[i], 0), 0, output_axes[i]));
  }
  return as_data(results);
}

constexpr Operator kOperators[] = {
    {"If", 1, choose, "else_branch then_branch", kAny},
    {"Loop", {2, kAny}, loop, "body", kAny},
    {"Scan",
     {1, kAny},
     scan_over,
     "body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes "
     "scan_output_directions",
     kAny,
     kAny,
     9},
};

}  // namespace

Family control_flow() { return {"Control flow", kOperators}; }

}  // namespace graft::onnx::detail
