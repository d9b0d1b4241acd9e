// Problems that draw each kind of kernel from the generator.
#pragma once

#include <graft/kernel_source/generate.hpp>
#include <set>

namespace graft::test {

/// The last dtype serves every further operand.
template <class C>
Problem<C> dense(const typename C::Params& params, const std::vector<Shape>& shapes,
                 const std::vector<DType>& dtypes) {
  std::vector<Operand> operands;
  for (const Shape& shape : shapes) {
    const std::size_t i = operands.size();
    operands.emplace_back(Layout::dense(dtypes[std::min(i, dtypes.size() - 1)], shape));
  }
  operands.back().access = Access::overwrite;
  return {params, operands};
}

inline Reduce::Params over(Reduction reduction, const Axes& axes) {
  return Reduce::over(reduction, axes, identity_program(DType::f32));
}

template <class C>
std::set<std::string> sources_of(const Problem<C>& problem, const kernel_source::Target& target) {
  std::set<std::string> sources;
  for (const kernel_source::Launch& launch : generate(problem, target).launches) {
    sources.insert(launch.source);
  }
  return sources;
}

/// Empty for a capability that the generator lacks.
template <class C>
std::set<std::string> example_sources(DType dtype, const kernel_source::Target& target) {
  if constexpr (requires(Problem<C> problem) { generate(problem, target); }) {
    Example<typename C::Params> example = C::example(dtype);
    example.dtypes.push_back(dtype);
    return sources_of(dense<C>(example.params, example.shapes, example.dtypes), target);
  } else {
    return {};
  }
}

/// Every opcode that takes the dtype, and a cast from it to every other.
inline MapProgram every_operation(DType dtype) {
  MapBuilder builder;
  const MapValue x = builder.input(dtype);
  const std::array arguments{builder.cast(builder.index(), DType::boolean), x, x};
  for (const OpcodeInfo& info : kOpcodes) {
    if (info.opcode <= Opcode::cast || !info.takes(dtype)) continue;
    builder.emit(info.opcode, dtype, std::span(arguments).last(info.arity));
  }
  for (const detail::DTypeFacts& to : detail::kDTypeFacts) {
    builder.cast(x, to.dtype);
  }
  builder.output(x);
  return builder.program();
}

/// Each capability in both float widths, each opcode in each dtype, and the variants for size.
inline std::set<std::string> every_source(const kernel_source::Target& target) {
  std::set<std::string> sources;
  const auto add = [&](const auto& problem) { sources.merge(sources_of(problem, target)); };
  [&]<class... C>(CapabilityList<C...>) {
    (sources.merge(example_sources<C>(DType::f32, target)), ...);
    (sources.merge(example_sources<C>(DType::f64, target)), ...);
  }(Catalogue{});
  for (const detail::DTypeFacts& each : detail::kDTypeFacts) {
    add(dense<Map>(every_operation(each.dtype), {{1 << 20}, {1 << 20}}, {each.dtype}));
  }
  add(dense<Gemm>({2, 3}, {{99, 99}, {99, 99}, {99, 99}}, {DType::f16}));
  add(dense<Reduce>(over(Reduction::argmax, {0}), {{1L << 32}, {1}}, {DType::f32, DType::i64}));
  add(dense<Scatter>({}, {{1 << 21}, {1 << 21}, {1 << 24}}, {DType::f32, DType::i32, DType::f32}));
  return sources;
}

}  // namespace graft::test
