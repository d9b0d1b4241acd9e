#include <fmt/format.h>
#include <fmt/ranges.h>

#include <graft/core/arena.hpp>
#include <mutex>

#include "compiler/lay_out.hpp"
#include "compiler/memory.hpp"
#include "compiler/place.hpp"

namespace graft {
namespace {

using detail::Buffer;
using detail::Location;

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
  const detail::Graph graph = detail::place(runtime, detail::flatten(placeholders, results));
  detail::Plan plan = detail::lay_out(runtime, graph, detail::fuse(graph), operands);
  detail::reuse_in_place(plan);
  return plan;
}

Tensor view_of(const Tensor& whole, const View& part) {
  return whole.view({part, whole.layout().offset + part.offset});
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
  Executor(detail::Plan plan, std::size_t parameters)
      : plan_(std::move(plan)), memory_(detail::plan_memory(plan_)), parameters_(parameters) {
    for (const detail::Step& step : plan_.steps) {
      kernels_.push_back(step.backend.prepare(step.problem));
      steps_.push_back({std::string(step.problem.capability().name), step.backend.name(),
                        to_string(step.problem), step.operations, step.declined});
      operands_.insert(operands_.end(), step.operands.begin(), step.operands.end());
    }
    plan_.steps.clear();
    for (std::size_t buffer = 0; buffer < plan_.buffers.size(); ++buffer) {
      if (changes_each_call(buffer)) changing_buffers_.push_back(buffer);
    }
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      if (changes_each_call(operands_[i].buffer) && !is_whole(operands_[i]))
        changing_views_.push_back(i);
    }
  }

  const std::vector<StepInfo>& steps() const { return steps_; }
  const detail::MemoryPlan& memory() const { return memory_; }

  std::vector<Tensor> run(TensorList arguments) {
    check(arguments);
    std::unique_ptr<Frame> frame = borrow_frame();
    for (const std::size_t i : changing_buffers_) {
      const Buffer& buffer = plan_.buffers[i];
      frame->buffers[i] = buffer.kind == Buffer::Kind::argument ? *arguments[buffer.argument]
                                                                : Tensor(buffer.operand);
    }
    for (const std::size_t i : changing_views_) {
      frame->views[i] = view_of(frame->buffers[operands_[i].buffer], operands_[i].view);
    }

    TensorList remaining = frame->operands;
    for (const Kernel& kernel : kernels_) {
      const std::size_t count = kernel.problem().operands().size();
      kernel.sync_and_run(remaining.first(count));
      remaining = remaining.subspan(count);
    }

    std::vector<Tensor> results;
    results.reserve(plan_.results.size());
    for (const Location& result : plan_.results) {
      const Tensor& whole = frame->buffers[result.buffer];
      results.push_back(is_whole(result) ? whole : view_of(whole, result.view));
    }
    give_back(std::move(frame));
    return results;
  }

 private:
  bool changes_each_call(std::size_t buffer) const {
    const Buffer::Kind kind = plan_.buffers[buffer].kind;
    return kind == Buffer::Kind::argument || kind == Buffer::Kind::result;
  }

  bool is_whole(const Location& location) const {
    const Layout& whole = plan_.buffers[location.buffer].operand;
    return location.view.offset == 0 && static_cast<const Layout&>(location.view) == whole;
  }

  /// The first buffers are the parameters.
  void check(TensorList arguments) const {
    if (arguments.size() != parameters_) {
      throw ShapeError(
          fmt::format("the program takes {} arguments, not {}", parameters_, arguments.size()));
    }
    for (std::size_t i = 0; i < parameters_; ++i) {
      const Layout& wanted = plan_.buffers[i].operand;
      const Layout& given = arguments[i]->layout();
      if (given == wanted) continue;
      throw ShapeError(fmt::format("the program's argument {} is {}, not {}", i, to_string(wanted),
                                   to_string(given)));
    }
  }

  std::unique_ptr<Frame> make_frame() const {
    std::vector<Arena> arenas;
    for (const auto& [backend, bytes] : memory_.spaces) {
      arenas.emplace_back(backend, bytes);
    }
    auto frame = std::make_unique<Frame>();
    for (std::size_t i = 0; i < plan_.buffers.size(); ++i) {
      const auto& slot = memory_.slots[i];
      frame->buffers.push_back(
          slot ? arenas[slot->space].place(plan_.buffers[i].operand, slot->offset)
               : plan_.buffers[i].constant);
    }
    frame->views.resize(operands_.size());
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      const Tensor& whole = frame->buffers[operands_[i].buffer];
      if (whole && !is_whole(operands_[i])) frame->views[i] = view_of(whole, operands_[i].view);
      frame->operands.push_back(is_whole(operands_[i]) ? &whole : &frame->views[i]);
    }
    return frame;
  }

  /// A call that fails keeps its frame, so nothing of it reaches the next.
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

  detail::Plan plan_;
  detail::MemoryPlan memory_;
  std::size_t parameters_;
  std::vector<Kernel> kernels_;
  std::vector<StepInfo> steps_;
  std::vector<Location> operands_;
  std::vector<std::size_t> changing_buffers_;
  std::vector<std::size_t> changing_views_;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Frame>> idle_;
};

Program::Program(const Runtime& runtime, std::span<const Parameter> parameters,
                 std::span<const Array> results)
    : executor_(
          std::make_shared<Executor>(plan_of(runtime, parameters, results), parameters.size())) {
  if (runtime.report().config.log >= LogLevel::info) runtime.log(LogLevel::info, to_string(*this));
}

std::vector<Tensor> Program::run(TensorList arguments) const { return executor_->run(arguments); }
const std::vector<StepInfo>& Program::steps() const { return executor_->steps(); }

std::size_t Program::arena_bytes() const {
  std::size_t total = 0;
  for (const auto& space : executor_->memory().spaces) {
    total += space.bytes;
  }
  return total;
}

std::string to_string(const Program& program) {
  std::string text = fmt::format("a program of {} steps, with {} bytes of temporaries",
                                 program.steps().size(), program.arena_bytes());
  for (const StepInfo& step : program.steps()) {
    text += fmt::format("\n  {} on {}", step.capability, step.backend);
    if (step.operations != std::vector{step.capability}) {
      text += fmt::format(" ({})", fmt::join(step.operations, ", "));
    }
    text += ": " + step.operands;
    for (const auto& [backend, reason] : step.declined) {
      text += fmt::format("\n    {} declined {}", backend, reason);
    }
  }
  return text;
}

}  // namespace graft
