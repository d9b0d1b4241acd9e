// Reads an implementation's `run`, to know what it accepts and how to call it.
#pragma once

#include <graft/plugin/implements.hpp>

namespace graft::plugin::detail {

/// The form of a `run` that is missing, overloaded, not const or not of a known kind.
template <class C, class Member>
struct RunSignature {
  static constexpr bool valid = false;
};

template <class C, class Class, bool NoExcept>
struct RunSignature<C, void (Class::*)(const Call&) const noexcept(NoExcept)> {
  static constexpr bool valid = true;
  static constexpr bool needs_host_memory = false;

  explicit RunSignature(const Problem<C>& /*problem*/) {}
  static std::string objection(const Problem<C>& /*problem*/) { return {}; }
  void call(const Class& kernel, const Call& call) const { kernel.run(call); }
};

/// Whether In and Out stand where the capability reads and writes.
template <class C, class... T>
consteval bool matches_roles() {
  if constexpr (HasFixedOperands<C>) {
    std::size_t i = 0;
    return sizeof...(T) == C::roles.size() &&
           ((std::is_const_v<T> == (C::roles[i++].access == Access::read)) && ...);
  } else {
    return false;
  }
}

template <class C, class Class, bool NoExcept, class... T>
struct RunSignature<C, void (Class::*)(Elements<T>...) const noexcept(NoExcept)> {
  static constexpr bool valid = matches_roles<C, T...>();
  static constexpr bool needs_host_memory = true;

  explicit RunSignature(const Problem<C>& problem) {
    for (std::size_t i = 0; i < sizeof...(T); ++i) {
      shapes_[i] = problem.operands[i].shape;
      counts_[i] = static_cast<std::size_t>(problem.operands[i].size());
    }
  }

  static std::string objection(const Problem<C>& problem) {
    std::size_t i = 0;
    for (const DType dtype : {dtype_of<T>...}) {
      if (problem.operands[i].dtype != dtype || !problem.operands[i].contiguous()) {
        return std::string(C::roles[i].name).append(" must be contiguous ").append(name_of(dtype));
      }
      ++i;
    }
    return {};
  }

  void call(const Class& kernel, const Call& call) const {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      kernel.run(Elements<T>(call.data<T>(I), counts_[I], shapes_[I])...);
    }(std::index_sequence_for<T...>{});
  }

 private:
  std::array<Shape, sizeof...(T)> shapes_;
  std::array<std::size_t, sizeof...(T)> counts_{};
};

template <class Implementation>
auto run_member() {
  if constexpr (requires { &Implementation::run; }) return &Implementation::run;
}

template <class Implementation>
using RunOf =
    RunSignature<typename Implementation::Capability, decltype(run_member<Implementation>())>;

}  // namespace graft::plugin::detail
