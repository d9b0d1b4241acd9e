#include "recurrence/recurrence.hpp"

#include <cstring>

#include "loops/workspace.hpp"

namespace graft::native {
namespace {

// Wide enough to hide the call of each instruction's loop, with room for some steps in the cache.
constexpr Index kWidestStrip = 256;

/// How many steps fit in the first cache, with a buffer of doubles for each instruction.
Index block_steps_for(const MapProgram& step, Index width, const Machine& machine) {
  // Fewer would spend their time in calls; more would leave the prefetcher idle for too long.
  constexpr Index kFewestElements = 64;
  constexpr Index kMostElements = 256;
  const Index elements = machine.l1_bytes / 2 / (step.instruction_count * bytes_of(DType::f64));
  return divide_up(std::clamp(elements, kFewestElements, kMostElements), width);
}

}  // namespace

/// One strip on its way through the steps.
class RecurrenceKernel::Strip {
 public:
  Strip(const RecurrenceKernel& kernel, const Call& call, std::byte* buffers, Index number)
      : kernel_(kernel), call_(call), buffers_(buffers) {
    const Axis& inner = kernel.axes_.back();
    const Index strips = divide_up(inner.extent, kernel.width_);
    const Index start = number % strips * kernel.width_;
    lanes_ = std::min(kernel.width_, inner.extent - start);
    move_along(inner, start);
    number /= strips;
    for (std::size_t axis = kernel.axes_.size() - 1; axis-- > 0;) {
      move_along(kernel.axes_[axis], number % kernel.axes_[axis].extent);
      number /= kernel.axes_[axis].extent;
    }
  }

  void run() {
    // The lanes that a narrow strip leaves over are computed too, and must hold valid values.
    if (lanes_ < kernel_.width_) std::memset(buffers_, 0, kernel_.stages_.buffer_bytes);
    for (const Stream& stream : kernel_.constants_) {
      const PlaneCopy fill{1, kernel_.block_steps_ * kernel_.width_, {0, 1}, {0, 0}};
      stream.copy(fill, row(stream.place, 0), &kernel_.stages_.constants[stream.operand].bits);
    }
    for (const Stream& stream : kernel_.initial_) {
      transfer(stream, {0, 1}, true);
    }
    const Range all{0, kernel_.step_count_};
    for (Index first = 0; first < all.last; first += kernel_.block_steps_) {
      run_block(all.piece(first, kernel_.block_steps_));
    }
    for (const Stream& stream : kernel_.last_) {
      transfer(stream, {0, 1}, false);
    }
  }

 private:
  void move_along(const Axis& axis, Index turns) {
    for (std::size_t i = 0; i < axis.strides.size(); ++i) {
      offsets_[i] += axis.strides[i] * turns;
    }
  }

  std::byte* row(Stages::Place place, Index step) const {
    return buffers_ + place.offset + step * kernel_.width_ * place.bytes;
  }

  std::byte* address_in(const Stream& stream, Index step) const {
    return plugin::address_of<std::byte>(call_.buffers[stream.operand]) +
           (offsets_[stream.operand] + step * stream.strides.row) * stream.place.bytes;
  }

  void run_block(Range steps) const {
    for (const Stream& stream : kernel_.sequences_) {
      if (steps.first == 0 || stream.strides.row != 0) transfer(stream, steps, true);
    }
    for (const Stages::Stage& stage : kernel_.stages_.stages) {
      if (stage.stepwise) {
        run_stepwise(stage, steps.size());
        continue;
      }
      for (const Stages::Action& action : stage.actions) {
        const auto& [a, b, c] = action.arguments;
        action.loop(row(action.result, 0), row(a, 0), row(b, 0), row(c, 0),
                    steps.size() * kernel_.width_);
      }
    }
    for (const Stream& stream : kernel_.histories_) {
      transfer(stream, steps, false);
    }
    for (const Stream& carry : kernel_.initial_) {
      std::memcpy(row(carry.place, 0), row(carry.place, steps.size()),
                  kernel_.width_ * carry.place.bytes);
    }
  }

  void run_stepwise(const Stages::Stage& stage, Index steps) const {
    std::byte* const buffers = buffers_;
    const Index width = kernel_.width_;
    const std::span<const Stages::Action> actions = stage.actions;
    Latest latest{};
    if (stage.latest.bytes == sizeof(double))
      latest.f64 = *reinterpret_cast<double*>(row(stage.latest, 0));
    if (stage.latest.bytes == sizeof(float))
      latest.f32 = *reinterpret_cast<float*>(row(stage.latest, 0));
    for (Index element = 0; element < steps * width; element += width) {
      const auto at = [&](Stages::Place place) {
        return buffers + place.offset + element * place.bytes;
      };
      for (const Stages::Action& action : actions) {
        const auto& [a, b, c] = action.arguments;
        if (action.single) {
          latest = action.single(latest, at(action.result), at(a), at(b));
        } else {
          action.loop(at(action.result), at(a), at(b), at(c), width);
        }
      }
    }
  }

  void transfer(const Stream& stream, Range steps, bool gathers) const {
    PlaneCopy copy{steps.size(), lanes_, {kernel_.width_, 1}, stream.strides};
    if (kernel_.width_ == 1) copy = {1, steps.size(), {0, 1}, {0, stream.strides.row}};
    std::byte* const operand = address_in(stream, steps.first);
    std::byte* const block = row(stream.place, 0);
    if (!gathers) std::swap(copy.target, copy.source);
    stream.copy(copy, gathers ? block : operand, gathers ? operand : block);
  }

  const RecurrenceKernel& kernel_;
  const Call& call_;
  std::byte* buffers_;
  Index lanes_;
  std::array<Index, GRAFT_MAX_OPERANDS> offsets_{};
};

RecurrenceKernel::RecurrenceKernel(const Problem& problem, const Machine& machine)
    : host_(machine.host),
      axes_(axes_of(problem)),
      step_count_(problem.whole_shape()[0]),
      width_(even_size(axes_.back().extent, kWidestStrip)),
      block_steps_(std::min(step_count_, block_steps_for(problem.params.step, width_, machine))),
      stages_(problem.params, block_steps_, width_, machine),
      strip_count_(volume(axes_) / axes_.back().extent * divide_up(axes_.back().extent, width_)) {
  const std::size_t carries = problem.initial.size();
  const std::size_t inputs = stages_.inputs.size();
  for (std::size_t i = 0; i < inputs; ++i) {
    (i < carries ? initial_ : sequences_)
        .push_back(stream_of(problem, i, stages_.inputs[i], machine));
  }
  for (std::size_t i = 0; i < carries; ++i) {
    last_.push_back(stream_of(problem, inputs + i, stages_.inputs[i], machine));
  }
  for (std::size_t i = 0; i < stages_.kept.size(); ++i) {
    histories_.push_back(stream_of(problem, inputs + carries + i, stages_.kept[i], machine));
  }
  for (const Stages::Constant& constant : stages_.constants) {
    constants_.push_back(
        {constants_.size(), constant.place, machine.copy_routine(constant.place.bytes), {}});
  }
  constexpr double kCyclesForAnInstruction = 0.25;
  const double cycles = static_cast<double>(element_count(problem.whole_shape())) *
                        problem.params.step.instruction_count * kCyclesForAnInstruction;
  task_count_ = std::min(machine.task_count(cycles), strip_count_);
}

std::vector<RecurrenceKernel::Axis> RecurrenceKernel::axes_of(const Problem& problem) {
  const Shape& shape = problem.initial[0].shape;
  std::vector<Axis> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::vector<Index>& strides = axes.emplace_back(Axis{shape[axis], {}}).strides;
    for (const Operand& operand : problem.operands) {
      strides.push_back(operand.strides[axis + operand.rank() - shape.size()]);
    }
  }
  axes = merged(ordered_by(std::move(axes), problem.operands.size() - 1));
  if (axes.empty()) axes.push_back({1, std::vector<Index>(problem.operands.size())});
  return axes;
}

RecurrenceKernel::Stream RecurrenceKernel::stream_of(const Problem& problem, std::size_t operand,
                                                     Stages::Place place,
                                                     const Machine& machine) const {
  const Operand& layout = problem.operands[operand];
  const bool has_steps = layout.rank() == problem.whole_shape().size();
  return {operand,
          place,
          machine.copy_routine(place.bytes),
          {has_steps ? layout.strides[0] : 0, axes_.back().strides[operand]}};
}

std::size_t RecurrenceKernel::workspace_bytes() const {
  return slots_bytes(stages_.buffer_bytes, task_count_ == 1 ? 1 : host_.thread_count());
}

void RecurrenceKernel::run(const Call& call) const {
  host_.parallel_for(task_count_, [&](Index task, std::size_t slot) {
    const Range strips = Range{0, strip_count_}.part(task, task_count_);
    for (Index number = strips.first; number < strips.last; ++number) {
      Strip(*this, call, workspace_of(call) + slot * slot_pitch(stages_.buffer_bytes), number)
          .run();
    }
  });
}

}  // namespace graft::native
