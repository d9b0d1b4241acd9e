#include "execution/replay.hpp"

#include <algorithm>
#include <graft/graph/watch.hpp>
#include <ranges>

namespace graft::detail {
namespace {

// A replay is three pieces of work: the copies in, the recording and the copies out.
constexpr std::int64_t kFewestCalls = 4;
// A recording of a longer loop takes seconds to make, and tens of megabytes to keep.
constexpr std::int64_t kMostCalls = 20'000;
// A modest GPU copies this much in the few microseconds that the host takes to queue a kernel.
constexpr std::int64_t kBytesForEachCall = std::int64_t{512} << 10;
// These show that the program is worth recording, and let libraries load their kernels.
constexpr int kPlainCalls = 2;

/// How many kernels a run calls, with loops unrolled. Nothing unless all are on one backend, which
/// `device` gets, and are few enough to record.
std::optional<std::int64_t> recordable_calls(const Plan& plan, std::optional<Backend>& device) {
  std::int64_t calls = 0;
  for (const Step& step : plan.steps) {
    if (step.control) {
      // The host reads a branch's predicate.
      if (step.control->bodies.size() != 1 || step.control->repeats > kMostCalls) return {};
      const auto each_turn = recordable_calls(step.control->bodies[0], device);
      if (!each_turn) return {};
      calls += *each_turn * step.control->repeats;
    } else {
      if (!device) device = step.backend;
      if (step.backend != *device || step.problem->is_empty()) return {};
      ++calls;
    }
  }
  return calls <= kMostCalls ? std::optional(calls) : std::nullopt;
}

std::int64_t copied_bytes(const Plan& plan) {
  std::int64_t bytes = 0;
  for (const Buffer& buffer : plan.buffers) {
    if (buffer.kind != Buffer::Kind::argument && buffer.kind != Buffer::Kind::result) continue;
    const auto [low, high] = View{buffer.operand}.bounds();
    bytes += (high - low) * static_cast<std::int64_t>(size_of(buffer.operand.dtype));
  }
  return bytes;
}

bool pays(const Plan& plan) {
  std::optional<Backend> device;
  const std::int64_t calls = recordable_calls(plan, device).value_or(0);
  return calls >= kFewestCalls && device->can_record() &&
         copied_bytes(plan) <= calls * kBytesForEachCall;
}

Tensor zeros_laid_out(const Layout& layout) {
  const auto [low, high] = View{layout}.bounds();
  return Tensor::zeros(layout.dtype, {high - low}).view({layout, -low});
}

/// Runs the routine once on stand-ins, to see which calls it makes.
Recording record(const Routine& routine, Frame& frame, const std::vector<Donation>& donations) {
  std::vector inputs(std::from_range,
                     routine.argument_layouts() | std::views::transform(zeros_laid_out));
  std::vector<Tensor> outputs(routine.result_layouts().begin(), routine.result_layouts().end());
  for (const auto [argument, result] : donations) {
    outputs[result] = inputs[argument];
  }
  std::size_t position = 0;
  for (const std::vector<Tensor>* tensors : {&inputs, &outputs}) {
    for (const Tensor& tensor : *tensors) {
      routine.bind(frame, position++, tensor);
    }
  }
  std::vector<Recording::Call> calls;
  const Observer list = [&](std::size_t /*step*/, const Kernel& kernel, TensorList operands) {
    calls.push_back({kernel, {}});
    for (const Tensor* operand : operands) {
      calls.back().operands.push_back(*operand);
    }
  };
  routine.run(frame, &list);
  return {std::move(calls), std::move(inputs), std::move(outputs)};
}

}  // namespace

Replay::Replay(const Plan& plan) : donations_(plan.donations), is_wanted_(pays(plan)) {}

bool Replay::run(const Routine& routine, Frame& frame, TensorList arguments, TensorList results) {
  if (!is_wanted_ || StepWatcher::current() != nullptr) return false;
  if (plain_calls_ < kPlainCalls) {
    ++plain_calls_;
    return false;
  }
  try {
    if (!frame.recording) frame.recording = record(routine, frame, donations_);
  } catch (const Error&) {
    // It only saves time. A fault that is not the recording's own will show in the plain call.
    is_wanted_ = false;
    frame = routine.make_frame();
    return false;
  }
  frame.recording->replay(arguments, results);
  return true;
}

}  // namespace graft::detail
