#pragma once

#include <graft/capabilities/map.hpp>
#include <graft/plugin/offer.hpp>
#include <tuple>

namespace graft::plugin {

/// The element of a program's next input, in the dtype that it is computed in.
inline MapValue widened_input(MapBuilder& builder, DType dtype) {
  const MapValue input = builder.input(dtype);
  return is_half(dtype) ? builder.cast(input, DType::f32) : input;
}

namespace detail {

template <std::size_t Count>
std::array<MapValue, Count> widened_inputs(MapBuilder& builder, DType dtype) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return std::array{(static_cast<void>(I), widened_input(builder, dtype))...};
  }(std::make_index_sequence<Count>{});
}

inline void narrowed_output(MapBuilder& builder, MapValue value, DType dtype) {
  builder.output(value.dtype() == dtype ? value : builder.cast(value, dtype));
}

template <class Implementation>
std::size_t workspace_bytes_of(const Implementation& kernel) {
  if constexpr (requires { kernel.workspace_bytes(); }) {
    return kernel.workspace_bytes();
  } else {
    return 0;
  }
}

}  // namespace detail

/// Offers a capability that has a `formula` or an `update` by way of the backend's own Map.
template <class C, class MapImplementation>
class AsMap : public Implements<C> {
 public:
  template <class B>
  static Support supports(const Problem<C>& problem, const B& backend) {
    return support_of<MapImplementation>(as_map(problem), backend);
  }

  template <class B>
  AsMap(const Problem<C>& problem, B& backend)
      : map_(prepared<MapImplementation>(as_map(problem), backend)) {}

  std::size_t workspace_bytes() const { return detail::workspace_bytes_of(map_); }

  void run(const Call& call) const {
    if constexpr (kUpdates) {
      std::array<graft_buffer, 2 * kOperands> buffers{};
      std::size_t output = kOperands;
      for (std::size_t i = 0; i < kOperands; ++i) {
        buffers[i] = call.buffers[i];
        if (C::roles[i].access == Access::update) buffers[output++] = call.buffers[i];
      }
      map_.run(Call{buffers.data(), call.workspace});
    } else {
      map_.run(call);
    }
  }

 private:
  static constexpr bool kUpdates = requires { &C::update; };
  static constexpr std::size_t kOperands = C::roles.size();

  static Problem<Map> as_map(const Problem<C>& problem) {
    const DType dtype = problem.operands[0].dtype;
    if constexpr (kUpdates) {
      MapBuilder builder;
      const auto update = [&](auto... inputs) { return C::update(problem.params, inputs...); };
      const auto inputs = detail::widened_inputs<kOperands>(builder, dtype);
      for (const MapValue& value : std::apply(update, inputs)) {
        detail::narrowed_output(builder, value, dtype);
      }
      return {builder.program(), in_place(problem.operands)};
    } else {
      return {formula_program<C>(dtype), problem.operands};
    }
  }

  /// Every operand as an input, then each updated one again as an output.
  static std::vector<Operand> in_place(std::vector<Operand> operands) {
    for (std::size_t i = 0; i < kOperands; ++i) {
      if (!operands[i].is_written()) continue;
      Operand output = operands[i];
      output.access = Access::overwrite;
      output.aliases = 1U << i;
      operands[i].access = Access::read;
      operands.push_back(output);
    }
    return operands;
  }

  MapImplementation map_;
};

}  // namespace graft::plugin
