#include "transforms/batching.hpp"

#include <algorithm>
#include <graft/graph/batching.hpp>
#include <graft/graph/program.hpp>
#include <graft/graph/views.hpp>

#include "control/loop.hpp"
#include "region.hpp"

namespace graft::detail {
namespace {

/// Some arrays as they are for the batch, given that for the region's members.
Batched picked(const Region& region, const Batched& members, std::span<const Array> arrays) {
  Batched batch{members.size, region.replaced(arrays, members.arrays), {}};
  for (const Array& array : arrays) {
    const std::optional<std::size_t> member = region.find(array);
    batch.varies.push_back(member && members.varies[*member]);
  }
  return batch;
}

}  // namespace

Shape Batched::around(const Shape& shape) const { return joined({size}, shape); }

Array Batched::spread(std::size_t i) const {
  return varies[i] ? arrays[i] : broadcast_to(arrays[i], around(arrays[i].shape()));
}

Arrays Batched::spread() const {
  Arrays all;
  all.reserve(arrays.size());
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    all.push_back(spread(i));
  }
  return all;
}

Array Operation::batched(const Array& /*result*/, const Batched& /*batch*/) const {
  throw Error("vmap: " + name() + " cannot take a batch; use a loop");
}

Array Pin::batched(const Array& result, const Batched& batch) const {
  return over_batch(result.node().operation, result, batch);
}

Array Computation::batched(const Array& result, const Batched& batch) const {
  if (map_length() > 0) return over_batch(result.node().operation, result, batch);
  const Arrays inputs = placeholders_like(result.node().inputs);
  const Array lowered = lower(inputs, result.shape());
  if (!lowered.has_value()) return Operation::batched(result, batch);
  return batched_graph({&lowered, 1}, inputs, batch).spread(0);
}

Batched batched_graph(std::span<const Array> outputs, std::span<const Array> sources,
                      Batched batch) {
  const Region region(outputs, sources);
  batch.arrays.resize(region.size());
  batch.varies.resize(sources.size());
  batch.varies.resize(region.size());
  for (std::size_t i = sources.size(); i < region.size(); ++i) {
    const Array& array = region[i];
    if (batch.arrays[i].has_value()) continue;  // A result, which came with the others.
    Batched inputs = picked(region, batch, array.node().inputs);
    if (!std::ranges::contains(inputs.varies, true)) {
      batch.arrays[i] = with_inputs(array, std::move(inputs.arrays));
    } else if (const Compound* compound = compound_of(array)) {
      const Arrays& results = region.results_of(array);
      const Arrays made = compound->batched_all(results, inputs);
      for (std::size_t k = 0; k < results.size(); ++k) {
        batch.arrays[*region.find(results[k])] = made[k];
        batch.varies[*region.find(results[k])] = true;
      }
    } else {
      batch.arrays[i] = array.node().operation->batched(array, inputs);
      batch.varies[i] = true;
    }
  }
  return picked(region, batch, outputs);
}

Array over_batch(std::shared_ptr<const Operation> operation, const Array& result,
                 const Batched& batch) {
  return make_array(std::move(operation), batch.spread(), result.dtype(),
                    batch.around(result.shape()));
}

Array with_first_axis_at(const Array& x, std::size_t axis) {
  Axes order = Dims::iota(x.rank());
  std::rotate(order.begin(), order.begin() + 1, order.begin() + axis + 1);
  return transpose(x, order);
}

Array side_by_side(const Array& result, const Batched& batch, std::size_t axis,
                   std::optional<std::size_t> shared) {
  if (shared && batch.varies[*shared]) return {};
  const auto merged = [&](Shape shape) {
    shape[axis] *= batch.size;
    return shape;
  };
  Arrays inputs = batch.arrays;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (i == shared) continue;
    inputs[i] =
        reshape(with_first_axis_at(batch.spread(i), axis), merged(input_of(result, i).shape()));
  }
  const Shape& shape = result.shape();
  const Array all = make_array(result.node().operation, inputs, result.dtype(), merged(shape));
  const Array apart = reshape(
      all, joined(shape.subrange(0, axis), batch.around(shape.subrange(axis, shape.size()))));
  Axes order = Dims::iota(apart.rank());
  std::rotate(order.begin(), order.begin() + axis, order.begin() + axis + 1);
  return transpose(apart, order);
}

Leaves map_over_first_axis(const LeafFunction& function, const Leaves& arguments) {
  const Tracing tracing;
  const std::int64_t size = common_extent("vmap", arguments);
  Bindings members;
  for (const Array& argument : arguments) {
    members.add_slice(argument);
  }
  const Batched batch{size, arguments, std::vector(arguments.size(), true)};
  return batched_graph(function(members.parameters), members.parameters, batch).spread();
}

Leaves map_over_indices(const LeafFunction& function, const Shape& shape) {
  const Tracing tracing;
  Arrays indices;
  std::generate_n(std::back_inserter(indices), shape.size(),
                  [] { return placeholder(DType::i64, {}); });
  // One axis at a time, so that work which needs only some indices is not repeated for the others.
  Arrays values = function(indices);
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const Batched batch{shape[axis], {arange(shape[axis])}, {true}};
    values = batched_graph(values, {&indices[axis], 1}, batch).spread();
  }
  return values;
}

}  // namespace graft::detail
