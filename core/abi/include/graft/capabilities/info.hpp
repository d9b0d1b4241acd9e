#pragma once

#include <graft/capabilities/capability.hpp>

namespace graft {

/// A descriptor with its type erased, which is how the core serves capabilities it has never seen.
struct CapabilityInfo {
  struct ErasedExample {
    std::vector<std::byte> params;
    std::vector<Layout> layouts;
  };

  std::string_view id;
  std::string_view name;
  std::string_view family;
  bool in_place;
  std::size_t params_size;
  std::vector<Role> (*roles)(const void* params);
  void (*check)(const void* params, std::span<const Operand> operands);
  EmptyResult (*empty_result)(const void* params);
  ErasedExample (*example)(DType dtype);  ///< Null if the descriptor has none.
};

/// The bytes of `params` that carry meaning.
template <class C>
std::span<const std::byte> params_bytes(const typename C::Params& params) {
  static_assert(std::is_trivially_copyable_v<typename C::Params>, "Params must be a C struct");
  return {reinterpret_cast<const std::byte*>(&params), C::used_bytes(params)};
}

namespace detail {

template <class C>
struct Erased {
  static const typename C::Params& typed(const void* params) {
    return *static_cast<const typename C::Params*>(params);
  }

  static std::vector<Role> roles(const void* params) {
    if constexpr (requires { C::roles_for(typed(params)); }) {
      return C::roles_for(typed(params));
    } else {
      return {C::roles.begin(), C::roles.end()};
    }
  }

  static void check(const void* params, std::span<const Operand> operands) {
    C::check(typed(params), Problem<C>(typed(params), operands));
  }

  static EmptyResult empty_result(const void* params) { return C::empty_result(typed(params)); }

  static constexpr decltype(CapabilityInfo::example) example() {
    if constexpr (requires { C::example(DType::f32); }) {
      return [](DType dtype) {
        const auto made = C::example(dtype);
        const auto bytes = params_bytes<C>(made.params);
        CapabilityInfo::ErasedExample erased{{bytes.begin(), bytes.end()}, {}};
        for (std::size_t i = 0; i < made.shapes.size(); ++i) {
          erased.layouts.push_back(
              Layout::dense(made.dtypes.empty() ? dtype : made.dtypes[i], made.shapes[i]));
        }
        return erased;
      };
    } else {
      return nullptr;
    }
  }
};

}  // namespace detail

/// Each library has its own copy: compare ids, not addresses.
template <class C>
inline constexpr CapabilityInfo info_of{.id = C::id,
                                        .name = capability_name(C::id),
                                        .family = C::family,
                                        .in_place = C::in_place,
                                        .params_size = sizeof(typename C::Params),
                                        .roles = detail::Erased<C>::roles,
                                        .check = detail::Erased<C>::check,
                                        .empty_result = detail::Erased<C>::empty_result,
                                        .example = detail::Erased<C>::example()};

}  // namespace graft
