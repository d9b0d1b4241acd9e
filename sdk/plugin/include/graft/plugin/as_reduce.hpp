#pragma once

#include <algorithm>
#include <graft/capabilities/reduce.hpp>
#include <graft/plugin/as_map.hpp>
#include <optional>

namespace graft::plugin {

/// Offers a capability that sums a `term` over all elements by way of the backend's own Reduce.
/// One that has a `finish` first finds the largest magnitude, and its `term` and `finish` get that
/// too. The backend's Map finishes a sum, and rounds it for halves.
template <class C, class ReduceImplementation, class MapImplementation>
class AsReduce : public Implements<C> {
 public:
  template <class B>
  static Support supports(const Problem<C>& problem, const B& backend) {
    Support support = support_of<ReduceImplementation>(sum_problem(problem), backend);
    if (support.accepted && kScales) {
      support = support_of<ReduceImplementation>(largest_problem(problem), backend);
    }
    if (support.accepted && needs_finish(problem)) {
      support = support_of<MapImplementation>(finish_problem(problem), backend);
    }
    return {support.accepted, support.reason};
  }

  template <class B>
  AsReduce(const Problem<C>& problem, B& backend) : sum_(sum_problem(problem), backend) {
    if (kScales) largest_.emplace(largest_problem(problem), backend);
    if (needs_finish(problem)) finish_.emplace(finish_problem(problem), backend);
  }

  std::size_t workspace_bytes() const {
    if (!finish_) return sum_.bytes;
    return 2 * kScalarBytes + std::max({sum_.bytes, finish_->bytes, kScales ? largest_->bytes : 0});
  }

  void run(const Call& call) const {
    if (!finish_) {
      sum_.kernel.run(call);
      return;
    }
    const auto part = [&](std::size_t number) {
      return graft_buffer{call.workspace.memory, call.workspace.offset + number * kScalarBytes};
    };
    const graft_buffer sum = part(0);
    const graft_buffer largest = part(1);
    const graft_buffer scratch = part(2);
    const graft_buffer* given = call.buffers;
    if constexpr (kScales) {
      largest_->run(scratch, given[0], largest);
      sum_.run(scratch, given[0], largest, sum);
      finish_->run(scratch, sum, largest, given[kInputs]);
    } else {
      [&]<std::size_t... I>(std::index_sequence<I...>) {
        sum_.run(scratch, given[I]..., sum);
      }(std::make_index_sequence<kInputs>{});
      finish_->run(scratch, sum, given[kInputs]);
    }
  }

 private:
  static constexpr bool kScales = requires { &C::finish; };
  static constexpr std::size_t kInputs = C::roles.size() - 1;
  // Keeps each part of the workspace as aligned as the whole.
  static constexpr std::size_t kScalarBytes = Operand::kFullAlignment;

  template <class Implementation>
  struct Step {
    template <class B>
    Step(const typename Implementation::Problem& problem, B& backend)
        : kernel(prepared<Implementation>(problem, backend)),
          bytes(detail::workspace_bytes_of(kernel)) {}

    template <class... Buffers>
    void run(graft_buffer workspace, Buffers... operands) const {
      const std::array buffers{operands...};
      kernel.run(Call{buffers.data(), workspace});
    }

    Implementation kernel;
    std::size_t bytes;
  };

  static bool needs_finish(const Problem<C>& problem) {
    return kScales || is_half(problem.result.dtype);
  }

  /// One number in the dtype of the arithmetic, repeated over `shape`.
  static Operand scalar(const Problem<C>& problem, const Shape& shape) {
    const DType dtype = is_half(problem.result.dtype) ? DType::f32 : problem.result.dtype;
    Operand operand = Layout{dtype, shape, Dims::filled(shape.size(), 0)};
    operand.alignment = static_cast<std::uint32_t>(size_of(dtype));
    return operand;
  }

  static Problem<Reduce> over_all(Reduction reduction, const MapProgram& prologue,
                                  const Problem<C>& problem) {
    const Shape& shape = problem.x.shape;
    std::vector<Operand> operands(problem.operands.begin(), problem.operands.end() - 1);
    operands.resize(prologue.input_count, scalar(problem, shape));
    Operand& y = operands.emplace_back(scalar(problem, Dims::filled(shape.size(), 1)));
    y.strides = y.shape;
    y.access = Access::overwrite;
    return {Reduce::over(reduction, Dims::iota(shape.size()), prologue), operands};
  }

  static Problem<Reduce> largest_problem(const Problem<C>& problem) {
    MapBuilder builder;
    builder.output(MapValue::apply(Opcode::abs, {widened_input(builder, problem.x.dtype)}));
    return over_all(Reduction::max, builder.program(), problem);
  }

  static Problem<Reduce> sum_problem(const Problem<C>& problem) {
    MapBuilder builder;
    const auto inputs = detail::widened_inputs<kInputs>(builder, problem.x.dtype);
    if constexpr (kScales) {
      builder.output(C::term(inputs[0], builder.input(inputs[0].dtype())));
    } else {
      builder.output(std::apply(C::term, inputs));
    }
    return over_all(Reduction::sum, builder.program(), problem);
  }

  static Problem<Map> finish_problem(const Problem<C>& problem) {
    std::vector<Operand> operands(kScales ? 2 : 1, scalar(problem, {}));
    MapBuilder builder;
    MapValue result = builder.input(operands[0].dtype);
    if constexpr (kScales) result = C::finish(result, builder.input(result.dtype()));
    detail::narrowed_output(builder, result, problem.result.dtype);
    operands.push_back(problem.result);
    return {builder.program(), operands};
  }

  Step<ReduceImplementation> sum_;
  std::optional<Step<ReduceImplementation>> largest_;
  std::optional<Step<MapImplementation>> finish_;
};

}  // namespace graft::plugin
