#include "execution/routine.hpp"

#include <graft/core/arena.hpp>
#include <graft/graph/watch.hpp>

namespace graft::detail {
namespace {

/// The step's kernel with the held arguments taken for constants, if it then packs any.
std::optional<Kernel> packing_kernel(const Step& step, const std::vector<Buffer>& buffers,
                                     const std::vector<bool>& held) {
  const AnyProblem& problem = *step.problem;
  // What may work in place is elementwise, and reads nothing twice.
  if (held.empty() || problem.capability().in_place) return std::nullopt;
  std::vector<Operand> operands(problem.operands().begin(), problem.operands().end());
  bool differs = false;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Buffer& buffer = buffers[step.operands[i].buffer];
    if (buffer.kind != Buffer::Kind::argument || !held[buffer.position]) continue;
    if (!std::exchange(operands[i].constant, true)) differs = true;
  }
  const AnyProblem constant(problem.capability(), problem.params(), std::move(operands));
  if (!differs || !step.backend.query(constant).accepted) return std::nullopt;
  const Kernel kernel = step.backend.prepare(constant);
  return kernel.make_packs().empty() ? std::nullopt : std::optional(kernel);
}

std::vector<bool> held_by(const Control& control) {
  std::vector<bool> held;
  for (std::size_t i = 0; control.repeats > 1 && i < control.arguments; ++i) {
    held.push_back(control.advances[i].stride == 0);
  }
  return held;
}

}  // namespace

Routine::Routine(const Plan& plan, std::size_t& next_number, const std::vector<bool>& held)
    : memory_(plan_memory(plan)),
      buffers_(plan.buffers),
      result_layouts_(plan.results),
      comes_in_parts_(plan.results.size()) {
  steps_.reserve(plan.steps.size());
  SharedKernels kernels;
  for (const Step& step : plan.steps) {
    add_step(step, next_number, held, kernels);
  }
  add_ports();
}

void Routine::add_step(const Step& step, std::size_t& next_number, const std::vector<bool>& held,
                       SharedKernels& kernels) {
  Prepared prepared{next_number++, operands_.size(), step.operands.size()};
  for (const Location& operand : step.operands) {
    const bool is_whole = operand.view == View{buffers_[operand.buffer].operand};
    operands_.push_back(is_whole ? operand.buffer : buffers_.size() + views_.size());
    if (!is_whole) views_.push_back(operand);
  }
  if (step.control) {
    for (const Plan& body : step.control->bodies) {
      prepared.bodies.emplace_back(body, next_number, held_by(*step.control));
    }
    prepared.repeats = step.control->repeats;
    prepared.advances = step.control->advances;
    prepared.extra = extra_count_++;
  } else {
    note_parts(step);
    prepared.kernel = packing_kernel(step, buffers_, held);
    if (prepared.kernel) prepared.extra = extra_count_++;
    if (!prepared.kernel) prepared.kernel = kernels.prepare(step.backend, *step.problem);
  }
  steps_.push_back(std::move(prepared));
}

void Routine::note_parts(const Step& step) {
  for (std::size_t i = 0; i < step.operands.size(); ++i) {
    const Buffer& buffer = buffers_[step.operands[i].buffer];
    if (buffer.kind == Buffer::Kind::result && step.problem->operands()[i].is_written() &&
        step.operands[i].view.size() < buffer.operand.size()) {
      comes_in_parts_[buffer.position] = true;
    }
  }
}

void Routine::add_ports() {
  for (const Buffer& buffer : buffers_) {
    if (buffer.kind == Buffer::Kind::argument) argument_layouts_.push_back(buffer.operand);
  }
  ports_.resize(argument_layouts_.size() + result_layouts_.size());
  const auto port_of = [&](const Buffer& buffer) -> Port* {
    if (buffer.kind == Buffer::Kind::argument) return &ports_[buffer.position];
    if (buffer.kind != Buffer::Kind::result) return nullptr;
    return &ports_[argument_layouts_.size() + buffer.position];
  };
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    if (Port* port = port_of(buffers_[i])) port->buffer = i;
  }
  for (std::size_t i = 0; i < views_.size(); ++i) {
    if (Port* port = port_of(buffers_[views_[i].buffer])) port->views.push_back(i);
  }
}

Frame Routine::make_frame() const {
  std::vector<Arena> arenas;
  arenas.reserve(memory_.spaces.size());
  for (const auto& [backend, bytes] : memory_.spaces) {
    arenas.emplace_back(backend, bytes);
  }
  Frame frame;
  frame.buffers.reserve(buffers_.size());
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    const auto& slot = memory_.slots[i];
    frame.buffers.push_back(slot ? arenas[slot->space].place(buffers_[i].operand, slot->offset)
                                 : buffers_[i].constant);
  }
  for (const auto& [buffer, view] : views_) {
    const Tensor& whole = frame.buffers[buffer];
    frame.views.push_back(whole ? view_of(whole, view) : Tensor());
  }
  for (const std::size_t i : operands_) {
    frame.operands.push_back(i < buffers_.size() ? &frame.buffers[i]
                                                 : &frame.views[i - buffers_.size()]);
  }
  for (const Prepared& step : steps_) {
    if (!step.extra) continue;
    Frame::Extra& extra = frame.extras.emplace_back();
    if (step.kernel) extra.packs = step.kernel->make_packs();
    for (const Routine& body : step.bodies) {
      extra.bodies.push_back(body.make_frame());
    }
  }
  return frame;
}

Tensor Routine::make_result(std::size_t position) const {
  Tensor result(result_layouts_[position]);
  // The parts cover it. Unless it counts as written, the first of them would zero the rest.
  if (comes_in_parts_[position]) static_cast<void>(result.overwrite_bytes());
  return result;
}

void Routine::bind(Frame& frame, std::size_t position, const Tensor& tensor) const {
  const Port& port = ports_[position];
  // A result may be a reshaped view of what its step writes.
  const Layout& layout = buffers_[port.buffer].operand;
  Tensor& whole = frame.buffers[port.buffer];
  if (layout == static_cast<const Layout&>(tensor.layout())) {
    whole = tensor;
  } else {
    whole = view_of(tensor, View{layout});
  }
  for (const std::size_t i : port.views) {
    frame.views[i] = view_of(whole, views_[i].view);
  }
}

void Routine::unbind(Frame& frame) const {
  for (const Port& port : ports_) {
    frame.buffers[port.buffer] = {};
    for (const std::size_t i : port.views) {
      frame.views[i] = {};
    }
  }
}

void Routine::pack(Frame& frame) const {
  for (const Prepared& step : steps_) {
    if (!step.kernel || !step.extra) continue;
    step.kernel->pack(TensorList(frame.operands).subspan(step.first_operand, step.operand_count),
                      frame.extras[*step.extra].packs);
  }
}

void Routine::run(Frame& frame, const Observer* observer) const {
  StepWatcher* const watcher = StepWatcher::current();
  for (const Prepared& step : steps_) {
    const TensorList operands =
        TensorList(frame.operands).subspan(step.first_operand, step.operand_count);
    if (watcher != nullptr && step.kernel) watcher->before({step.number, *step.kernel, operands});
    if (!step.extra) {
      step.kernel->sync_and_run(operands);
    } else if (step.kernel) {
      step.kernel->sync_and_run(operands, frame.extras[*step.extra].packs);
    } else if (step.bodies.size() == 1) {
      run_loop(step, operands, frame.extras[*step.extra].bodies[0], observer);
    } else {
      run_branch(step, operands, frame.extras[*step.extra].bodies, observer);
    }
    if (watcher != nullptr && step.kernel) watcher->after({step.number, *step.kernel, operands});
    if (observer != nullptr && step.kernel) (*observer)(step.number, *step.kernel, operands);
  }
}

void Routine::run_loop(const Prepared& step, TensorList operands, Frame& frame,
                       const Observer* observer) {
  const Routine& body = step.bodies[0];
  for (std::size_t i = 0; i < operands.size(); ++i) {
    body.bind(frame, i, *operands[i]);
  }
  body.pack(frame);
  body.run(frame, observer);
  for (std::int64_t turn = 1; turn < step.repeats; ++turn) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const auto [stride, alternates] = step.advances[i];
      if (stride == 0) continue;
      View moved = operands[i]->layout();
      moved.offset += stride * (alternates ? turn % 2 : turn);
      body.bind(frame, i, operands[i]->view(moved));
    }
    body.run(frame, observer);
  }
  body.unbind(frame);
}

void Routine::run_branch(const Prepared& step, TensorList operands, std::vector<Frame>& frames,
                         const Observer* observer) {
  const std::size_t side = operands.back()->read<bool>()[0] ? 0 : 1;
  const Routine& body = step.bodies[side];
  for (std::size_t i = 0; i + 1 < operands.size(); ++i) {
    body.bind(frames[side], i, *operands[i]);
  }
  body.run(frames[side], observer);
  body.unbind(frames[side]);
}

std::size_t Routine::arena_bytes() const {
  std::size_t total = memory_.bytes();
  for (const Prepared& step : steps_) {
    for (const Routine& body : step.bodies) {
      total += body.arena_bytes();
    }
  }
  return total;
}

}  // namespace graft::detail
