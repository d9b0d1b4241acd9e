// Turns an implementation into the ABI's tables.
#pragma once

#include <concepts>
#include <cstring>
#include <graft/plugin/backend.hpp>
#include <graft/plugin/run_signature.hpp>
#include <graft/plugin/status.hpp>

namespace graft::plugin {

/// The implementation's own answer, whichever form of `supports` it has.
template <class Implementation, class B>
Support support_of(const typename Implementation::Problem& problem, const B& backend) {
  if constexpr (requires {
                  { Implementation::supports(problem, backend) } -> std::same_as<Support>;
                }) {
    return Implementation::supports(problem, backend);
  } else if constexpr (requires {
                         { Implementation::supports(problem) } -> std::same_as<Support>;
                       }) {
    return Implementation::supports(problem);
  } else {
    static_assert(
        !requires { &Implementation::supports; },
        "write: static Support supports(const Problem& problem)");
    return Implementation::accept();
  }
}

/// Whether it has a constructor for these. An aggregate would take them for its first members.
template <class Implementation, class... Arguments>
concept TakesProblem =
    !std::is_aggregate_v<Implementation> &&
    std::is_constructible_v<Implementation, const typename Implementation::Problem&, Arguments...>;

/// A prepared kernel, whichever constructor the implementation has.
template <class Implementation, class B>
Implementation prepared(const typename Implementation::Problem& problem, B& backend) {
  if constexpr (TakesProblem<Implementation, B&>) {
    return Implementation(problem, backend);
  } else if constexpr (TakesProblem<Implementation>) {
    return Implementation(problem);
  } else {
    return Implementation{};
  }
}

namespace detail {

template <class C>
Problem<C> typed_problem(const graft_problem& problem) {
  typename C::Params params{};
  if (problem.params_size != sizeof(params)) throw Error("the parameters have another size");
  if constexpr (!std::is_empty_v<typename C::Params>) {
    std::memcpy(&params, problem.params, sizeof(params));
  }
  const std::vector<Operand> operands(problem.operands, problem.operands + problem.operand_count);
  return {params, operands};
}

/// An implementation, prepared, with the table that the host calls it through.
template <class Implementation>
class KernelBridge {
 public:
  template <class B>
  KernelBridge(const typename Implementation::Problem& problem, B& backend)
      : kernel_(prepared<Implementation>(problem, backend)), signature_(problem) {
    table_.size = sizeof(table_);
    table_.state = this;
    table_.run = run;
    table_.destroy = [](void* state) { delete static_cast<KernelBridge*>(state); };
    if constexpr (requires { kernel_.workspace_bytes(); }) {
      table_.workspace_bytes = kernel_.workspace_bytes();
    }
    if constexpr (requires { kernel_.packings(); }) list_packings();
  }

  const graft_kernel* table() const { return &table_; }

 private:
  static graft_status run(void* state, const graft_buffer* operands, graft_buffer workspace,
                          graft_message* error) {
    const auto& self = *static_cast<const KernelBridge*>(state);
    return guarded(error, [&] { self.signature_.call(self.kernel_, Call{operands, workspace}); });
  }

  void list_packings() {
    packings_ = kernel_.packings();
    for (const Packing& packing : packings_) {
      packing_table_.push_back(
          {packing.format.c_str(), packing.bytes, static_cast<std::uint32_t>(packing.operand), 0});
    }
    table_.packings = packing_table_.data();
    table_.packing_count = packing_table_.size();
    table_.pack = [](void* state, std::uint32_t operand, graft_buffer source, graft_buffer packed,
                     graft_message* error) {
      const auto& self = *static_cast<const KernelBridge*>(state);
      return guarded(error, [&] { self.kernel_.pack(operand, source, packed); });
    };
  }

  Implementation kernel_;
  RunOf<Implementation> signature_;
  std::vector<Packing> packings_;
  std::vector<graft_packing> packing_table_;
  graft_kernel table_{};
};

inline void copy_preferences(std::span<const Axes> orders, std::span<graft_axis_order> preferred) {
  for (std::size_t i = 0; i < orders.size() && i < preferred.size(); ++i) {
    for (const std::int64_t axis : orders[i]) {
      preferred[i].axes[preferred[i].rank++] = static_cast<std::uint8_t>(axis);
    }
  }
}

template <class Implementation, class B>
graft_status query(void* state, const graft_problem* raw, graft_axis_order* preferred,
                   graft_message* reason) {
  Support support;
  const graft_status status = guarded(reason, [&] {
    const auto problem = typed_problem<typename Implementation::Capability>(*raw);
    support = support_of<Implementation>(problem, *static_cast<const B*>(state));
    std::string objection = RunOf<Implementation>::objection(problem);
    if (support.accepted && !objection.empty()) support = {.reason = std::move(objection)};
  });
  if (status != GRAFT_OK) return status;
  if (!support.accepted) return report(GRAFT_DECLINED, support.reason, reason);
  copy_preferences(support.preferred, {preferred, raw->operand_count});
  return GRAFT_OK;
}

template <class Implementation, class B>
graft_status prepare(void* state, const graft_problem* raw, const graft_kernel** kernel,
                     graft_message* error) {
  return guarded(error, [&] {
    const auto problem = typed_problem<typename Implementation::Capability>(*raw);
    *kernel = (new KernelBridge<Implementation>(problem, *static_cast<B*>(state)))->table();
  });
}

template <class Implementation, class B>
void offer_one(B& backend) {
  static_assert(RunOf<Implementation>::valid,
                "write: void run(In<T> input..., Out<T> output...) const, with the capability's "
                "operands in order, or: void run(const Call& call) const");
  constexpr bool kCanBeMade = TakesProblem<Implementation, B&> || TakesProblem<Implementation> ||
                              std::is_default_constructible_v<Implementation>;
  static_assert(kCanBeMade,
                "a kernel's constructor takes (const Problem&) or (const Problem&, Backend&)");
  if constexpr (RunOf<Implementation>::valid && kCanBeMade) {
    static_assert(!RunOf<Implementation>::needs_host_memory || !std::is_base_of_v<Memory, B>,
                  "In and Out are host memory; write: void run(const Call& call) const");
    graft_capability table{};
    table.size = sizeof(table);
    table.id = Implementation::Capability::id.data();
    table.state = &backend;
    table.query = query<Implementation, B>;
    table.prepare = prepare<Implementation, B>;
    if constexpr (requires { Implementation::tolerance; }) {
      table.tolerance = Implementation::tolerance;
    }
    backend.capabilities.push_back(table);
  }
}

}  // namespace detail

/// Lists implementations, from a backend's constructor. Of several for one capability, the first
/// that accepts a problem gets it.
template <class... Implementations, class B>
void offer(B& backend) {
  (detail::offer_one<Implementations>(backend), ...);
}

}  // namespace graft::plugin
