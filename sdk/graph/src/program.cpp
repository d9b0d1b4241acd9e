#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <graft/core/arena.hpp>
#include <graft/graph/explain.hpp>
#include <mutex>

#include "compiler/describe.hpp"
#include "compiler/fuse.hpp"
#include "compiler/lay_out.hpp"
#include "compiler/memory.hpp"
#include "compiler/pin.hpp"
#include "compiler/place.hpp"
#include "compiler/simplify.hpp"

namespace graft {
namespace {

using detail::Buffer;
using detail::Location;
using detail::view_of;

/// The compiler's passes, in order.
detail::Plan plan_of(const Runtime& runtime, std::span<const Program::Parameter> parameters,
                     std::span<const Array> results) {
  std::vector<Array> placeholders;
  std::vector<Operand> operands;
  for (const auto& [placeholder, operand] : parameters) {
    if (operand.dtype != placeholder.dtype() || operand.shape != placeholder.shape()) {
      throw ShapeError(fmt::format("a parameter of {} cannot take {}", to_string(placeholder),
                                   to_string(operand)));
    }
    placeholders.push_back(placeholder);
    operands.push_back(operand);
  }
  detail::Graph graph = detail::flatten(placeholders, results);
  graph = detail::simplify(graph);
  graph = detail::apply_pins(runtime, graph);
  graph = detail::place(runtime, graph);
  detail::Plan plan = detail::lay_out(runtime, graph, detail::fuse(runtime, graph), operands);
  detail::reuse_in_place(plan);
  return plan;
}

void expect_layouts(std::string_view what, const std::vector<Layout>& wanted, TensorList tensors) {
  if (tensors.size() != wanted.size()) {
    throw ShapeError(
        fmt::format("the program has {} {}s, not {}", wanted.size(), what, tensors.size()));
  }
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const Layout& given = tensors[i]->layout();
    if (given == wanted[i]) continue;
    throw ShapeError(fmt::format("the program's {} {} is {}, not {}", what, i, to_string(wanted[i]),
                                 to_string(given)));
  }
}

/// The tensors of one call.
struct Frame {
  std::vector<Tensor> buffers;
  std::vector<Tensor> views;            ///< By operand, for those that are not all of a buffer.
  std::vector<const Tensor*> operands;  ///< Of all the steps, in order.
};

}  // namespace

class Program::Executor {
 public:
  explicit Executor(detail::Plan plan)
      : steps(detail::describe(plan)),
        memory(detail::plan_memory(plan)),
        result_layouts(std::move(plan.results)),
        buffers_(std::move(plan.buffers)) {
    for (const detail::Step& step : plan.steps) {
      kernels_.push_back(step.backend.prepare(step.problem));
      operands_.insert(operands_.end(), step.operands.begin(), step.operands.end());
    }
    for (std::size_t buffer = 0; buffer < buffers_.size(); ++buffer) {
      if (changes_each_call(buffer)) changing_buffers_.push_back(buffer);
      if (buffers_[buffer].kind == Buffer::Kind::argument)
        argument_layouts_.push_back(buffers_[buffer].operand);
    }
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      if (changes_each_call(operands_[i].buffer) && !is_whole(operands_[i]))
        changing_views_.push_back(i);
    }
  }

  std::vector<Tensor> fresh_results() const {
    return {result_layouts.begin(), result_layouts.end()};
  }

  /// Calls `after(kernel)` when each step has been started.
  template <class After>
  void run(TensorList arguments, TensorList results, const After& after) {
    expect_layouts("argument", argument_layouts_, arguments);
    std::unique_ptr<Frame> frame = borrow_frame();
    for (const std::size_t i : changing_buffers_) {
      const Buffer& buffer = buffers_[i];
      const Tensor& given =
          *(buffer.kind == Buffer::Kind::argument ? arguments : results)[buffer.position];
      // A result may be a reshaped view of what its step writes.
      const Layout& layout = buffer.operand;
      frame->buffers[i] = layout == static_cast<const Layout&>(given.layout())
                              ? given
                              : view_of(given, View{layout});
    }
    for (const std::size_t i : changing_views_) {
      frame->views[i] = view_of(frame->buffers[operands_[i].buffer], operands_[i].view);
    }
    TensorList remaining = frame->operands;
    for (const Kernel& kernel : kernels_) {
      const std::size_t count = kernel.problem().operands().size();
      kernel.sync_and_run(remaining.first(count));
      remaining = remaining.subspan(count);
      after(kernel);
    }
    give_back(std::move(frame));
  }

  const std::vector<StepInfo> steps;
  const detail::MemoryPlan memory;
  const std::vector<Layout> result_layouts;

 private:
  bool changes_each_call(std::size_t buffer) const {
    return buffers_[buffer].kind == Buffer::Kind::argument ||
           buffers_[buffer].kind == Buffer::Kind::result;
  }

  bool is_whole(const Location& location) const {
    return location.view == View{buffers_[location.buffer].operand};
  }

  std::unique_ptr<Frame> make_frame() const {
    std::vector<Arena> arenas;
    arenas.reserve(memory.spaces.size());
    for (const auto& [backend, bytes] : memory.spaces) {
      arenas.emplace_back(backend, bytes);
    }
    auto frame = std::make_unique<Frame>();
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
      const auto& slot = memory.slots[i];
      frame->buffers.push_back(slot ? arenas[slot->space].place(buffers_[i].operand, slot->offset)
                                    : buffers_[i].constant);
    }
    frame->views.resize(operands_.size());
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      const Tensor& whole = frame->buffers[operands_[i].buffer];
      if (whole && !is_whole(operands_[i])) frame->views[i] = view_of(whole, operands_[i].view);
      frame->operands.push_back(is_whole(operands_[i]) ? &whole : &frame->views[i]);
    }
    return frame;
  }

  /// A call that fails never gives its frame back, so nothing of it reaches the next.
  std::unique_ptr<Frame> borrow_frame() {
    if (const std::lock_guard lock(mutex_); !idle_.empty()) {
      std::unique_ptr<Frame> frame = std::move(idle_.back());
      idle_.pop_back();
      return frame;
    }
    return make_frame();
  }

  void give_back(std::unique_ptr<Frame> frame) {
    for (const std::size_t i : changing_buffers_) {
      frame->buffers[i] = {};
    }
    for (const std::size_t i : changing_views_) {
      frame->views[i] = {};
    }
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(frame));
  }

  std::vector<Buffer> buffers_;
  std::vector<Layout> argument_layouts_;
  std::vector<Kernel> kernels_;
  std::vector<Location> operands_;
  std::vector<std::size_t> changing_buffers_;
  std::vector<std::size_t> changing_views_;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Frame>> idle_;
};

Program::Program(const Runtime& runtime, std::span<const Parameter> parameters,
                 std::span<const Array> results)
    : executor_(std::make_shared<Executor>(plan_of(runtime, parameters, results))) {
  if (runtime.report().config.log >= LogLevel::info) runtime.log(LogLevel::info, to_string(*this));
}

std::vector<Tensor> Program::run(TensorList arguments) const {
  std::vector<Tensor> results = executor_->fresh_results();
  executor_->run(arguments, detail::addresses_of(results), [](const Kernel& /*kernel*/) {});
  return results;
}

void Program::run(TensorList arguments, TensorList results) const {
  expect_layouts("result", executor_->result_layouts, results);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto overlaps = [&](const Tensor* other) { return results[i]->may_overlap(*other); };
    if (std::ranges::any_of(arguments, overlaps) ||
        std::ranges::any_of(results.first(i), overlaps)) {
      throw ShapeError(
          fmt::format("the program's result {} overlaps an argument or another result", i));
    }
  }
  executor_->run(arguments, results, [](const Kernel& /*kernel*/) {});
}

std::vector<double> Program::time_steps(TensorList arguments) const {
  using Clock = std::chrono::steady_clock;
  const std::vector<Tensor> results = executor_->fresh_results();
  std::vector<double> seconds;
  seconds.reserve(steps().size());
  Clock::time_point last = Clock::now();
  executor_->run(arguments, detail::addresses_of(results), [&](const Kernel& kernel) {
    kernel.backend().wait();
    const Clock::time_point before = std::exchange(last, Clock::now());
    seconds.push_back(std::chrono::duration<double>(last - before).count());
  });
  return seconds;
}

const std::vector<StepInfo>& Program::steps() const { return executor_->steps; }

std::size_t Program::arena_bytes() const {
  std::size_t total = 0;
  for (const auto& space : executor_->memory.spaces) {
    total += space.bytes;
  }
  return total;
}

}  // namespace graft
