#include "product/epilogue.hpp"

#include <ranges>

namespace graft::native {
namespace {

/// c's axes in the order in which tiles walk them, element by element.
Nest walk_of(const Mapping& mapping) {
  Nest walk;
  for (const Nest* const nest : {&mapping.batch, &mapping.rows, &mapping.columns.nest}) {
    for (const Axis& axis : *nest) {
      walk.push_back({axis.extent, {0, 0, axis.strides[kC]}});
    }
  }
  if (mapping.form != Form::dot) walk.back() = {mapping.columns.run, {0, 0, 1}};
  return merged(walk);
}

/// The axis of `c` along which this many elements of memory are a whole number of steps.
std::size_t axis_holding(const Layout& c, Index stride) {
  for (std::size_t axis = 0; axis < c.rank(); ++axis) {
    const Index unit = std::abs(c.strides[axis]);
    if (unit <= std::abs(stride) && std::abs(stride) < unit * c.shape[axis]) return axis;
  }
  throw Error("a product's axis is none of its result's");
}

/// Restates an expression on `c`'s shape along the axes of `walk`, which may have joined c's axes
/// or split them. A new last stream counts the elements in that order.
Expression along(const Nest& walk, const Layout& c, Expression expression) {
  Shape shape;
  std::vector<Strides> streams(expression.streams.size());
  for (const Axis& outer : std::views::reverse(walk)) {
    for (Index done = 1; done < outer.extent;) {
      const Index stride = outer.strides[kC] * done;
      const std::size_t axis = axis_holding(c, stride);
      const Index steps = stride / c.strides[axis];
      const Index extent = std::min(outer.extent / done, c.shape[axis] / steps);
      shape.push_back(extent);
      for (std::size_t i = 0; i < streams.size(); ++i) {
        streams[i].push_back(expression.streams[i][axis] * steps);
      }
      done *= extent;
    }
  }
  std::ranges::reverse(shape);
  for (Strides& strides : streams) {
    std::ranges::reverse(strides);
  }
  streams.push_back(Layout::dense(c.dtype, shape).strides);
  expression.shape = shape;
  expression.streams = std::move(streams);
  return expression;
}

MapKernel whole_pass(const Problem<Map>& problem, const Mapping& mapping, const Machine& machine) {
  if (!mapping.stages_c) return {problem, machine};
  Expression expression =
      along(mapping.outputs, problem.outputs[0], {problem.params, problem.operands, machine});
  // Staged sums are dense in that order.
  expression.streams.front() = expression.streams.back();
  std::vector<Operand> operands(problem.operands.begin(), problem.operands.end());
  operands.back().aliases = 0;
  return {
      expression, operands, {problem.inputs.size(), box_elements(expression, machine)}, machine};
}

/// How many elements a task finishes one after the other, both in its walk and in c.
Index consecutive_elements(const Nest& walk, const Mapping& mapping, const Blocking& blocking) {
  if (walk.empty() || walk.back().strides[kC] != 1) return 1;
  const Index share = divide_up(blocking.tile_count, blocking.column_parts);
  const Index tiles = even_size(share, blocking.block_tiles);
  if (tiles == blocking.tile_count) return walk.back().extent;
  return std::min(walk.back().extent, tiles * mapping.tile_columns * mapping.columns.lanes);
}

}  // namespace

Epilogue::Epilogue(const Problem<Map>& problem, const Mapping& mapping, const Blocking& blocking,
                   const Machine& machine)
    : map_(whole_pass(problem, mapping, machine)),
      row_count_(volume(mapping.rows)),
      tile_columns_(mapping.tile_columns),
      lanes_(mapping.columns.lanes),
      run_(mapping.columns.run),
      width_(mapping.columns.count() / divide_up(run_, lanes_) * run_) {
  // On fewer elements at a time, the interpreter's own work costs more than the cache saves.
  constexpr Index kLeastElements = 256;
  const auto threads = static_cast<Index>(machine.host.thread_count());
  const bool idles_threads = blocking.task_count() < std::min(threads, map_.task_count());
  const Operand& c = problem.outputs[0];
  const bool stays_near = c.size() * bytes_of(c.dtype) <= machine.l2_bytes / 2;
  if (mapping.stages_c || idles_threads || stays_near) return;
  const Nest walk = walk_of(mapping);
  const Index consecutive = consecutive_elements(walk, mapping, blocking);
  if (consecutive < kLeastElements) return;

  const Expression expression = along(walk, c, {problem.params, problem.operands, machine});
  const MapKernel::Boxes boxes{expression.streams.size() - 1,
                               std::min(consecutive, box_elements(expression, machine))};
  MapKernel following(expression, problem.operands, boxes, machine);
  if (following.tiling().is_crosswise()) return;
  map_ = std::move(following);
  follows_tiles_ = true;
  box_size_ = map_.tiling().box_size();
}

void Epilogue::run(const graft_buffer* operands, const std::byte* sums,
                   std::byte* workspace) const {
  std::array<graft_buffer, Schedule::kMaxOperands> buffers;
  std::copy_n(operands, map_.schedule().operand_bytes.size(), buffers.begin());
  buffers.front() = buffer_at(sums);
  map_.run({buffers.data(), buffer_at(workspace)});
}

Index Epilogue::first_column(Index tile) const {
  const Index vector = tile * tile_columns_;
  const Index per_run = divide_up(run_, lanes_);
  return std::min(vector / per_run * run_ + vector % per_run * lanes_, width_);
}

Epilogue::Follower::Follower(const Epilogue& epilogue, const graft_buffer* operands,
                             std::byte* workspace)
    : epilogue_(epilogue),
      evaluator_(epilogue.map_.schedule(), epilogue.map_.tiling(), operands, workspace) {}

void Epilogue::Follower::add(Index matrix, Range rows, Range tiles) {
  const Index width = epilogue_.width_;
  const Range columns{epilogue_.first_column(tiles.first), epilogue_.first_column(tiles.last)};
  Index start = (matrix * epilogue_.row_count_ + rows.first) * width;
  if (columns.size() == width) {
    add({start, start + rows.size() * width});
    return;
  }
  for (Index left = rows.size(); left > 0; --left, start += width) {
    add({start + columns.first, start + columns.last});
  }
}

void Epilogue::Follower::add(Range elements) {
  if (elements.first != pending_.last) {
    finish();
    pending_.first = elements.first;
  }
  pending_.last = elements.last;
  // The newest results may still be waiting for their cache lines, so a box of them is left.
  evaluate_while(2 * epilogue_.box_size_);
}

/// Evaluates boxes as long as `least` elements are pending.
void Epilogue::Follower::evaluate_while(Index least) {
  while (pending_.size() >= least) {
    const Box box = epilogue_.map_.tiling().first_box(pending_);
    evaluator_.evaluate(box);
    pending_.first += box.size;
  }
}

}  // namespace graft::native
