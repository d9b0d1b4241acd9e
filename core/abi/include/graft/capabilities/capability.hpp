#pragma once

#include <array>
#include <cstring>
#include <graft/types/operand.hpp>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace graft {

/// An operand's name and what is done with it.
struct Role {
  std::string_view name;
  Access access;
};

constexpr Role reads(std::string_view name) { return {name, Access::read}; }
constexpr Role overwrites(std::string_view name) { return {name, Access::overwrite}; }
constexpr Role updates(std::string_view name) { return {name, Access::update}; }

/// For a descriptor's `check`. The core adds the capability's name and the operands to the text.
inline void expect(bool condition, const char* rule) {
  if (!condition) throw ShapeError(rule);
}

struct NoParams {};

/// What each output element becomes when an input is empty: `fill + scale * element`.
struct EmptyResult {
  double fill = 0;
  double scale = 0;
};

/// A small valid problem, by which a backend is asked whether it has a dtype at all.
template <class Params>
struct Example {
  Params params{};
  std::vector<Shape> shapes{};
  std::vector<DType> dtypes{};  ///< Only if some operand's differs from the one asked about.
};

/// The base of a descriptor, with the defaults that it may hide. A descriptor adds:
///
///     static constexpr std::string_view id = "vendor.name/1";
///     static constexpr std::array roles{reads("x"), overwrites("y")};
///     struct Operands { Operand x, y; };                   // in the order of `roles`
///     static void check(const Params&, const Operands&);   // throws ShapeError
///     static Example<Params> example(DType);               // optional
///
/// If the parameters decide the roles, it also has `roles_for(params)`. If they decide how many
/// there are, it has that and `name_operands(params, operands)` in place of `roles`.
template <class ParamsStruct = NoParams>
struct Capability {
  /// A plain C struct with no pointers and no padding: the core copies and compares its bytes.
  using Params = ParamsStruct;

  /// The capability whose route this one follows unless it has its own, as a gradient does.
  static constexpr std::string_view family{};

  /// Whether an output may be the very same elements as an input.
  static constexpr bool in_place = false;

  static EmptyResult empty_result(const Params& /*params*/) { return {}; }

  /// How many leading bytes of the parameters carry meaning.
  static std::size_t used_bytes(const Params& /*params*/) {
    return std::is_empty_v<Params> ? 0 : sizeof(Params);
  }
};

template <class C>
concept HasFixedOperands = requires { C::roles.size(); };

/// A problem of capability `C`, with its operands by name and in order.
template <class C>
struct Problem : C::Operands {
  typename C::Params params;
  std::vector<Operand> operands;

  Problem(const typename C::Params& parameters, std::span<const Operand> all)
      : C::Operands(named(parameters, all)), params(parameters), operands(all.begin(), all.end()) {}

  /// Whether every operand is row-major with no gaps.
  bool contiguous() const {
    bool all = true;
    for (const Operand& operand : operands) {
      all = all && operand.contiguous();
    }
    return all;
  }

 private:
  static typename C::Operands named(const typename C::Params& parameters,
                                    std::span<const Operand> all) {
    if constexpr (HasFixedOperands<C>) {
      return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return typename C::Operands{all[I]...};
      }(std::make_index_sequence<C::roles.size()>{});
    } else {
      return C::name_operands(parameters, all);
    }
  }
};

/// The name in configs and tables: "graft.sigmoid/1" is "sigmoid", "acme.swish/2" is "acme.swish".
constexpr std::string_view capability_name(std::string_view id) {
  constexpr std::string_view kOwnPrefix = "graft.";
  if (id.starts_with(kOwnPrefix)) id.remove_prefix(kOwnPrefix.size());
  return id.substr(0, id.find('/'));
}

/// Throws unless all operands have one floating-point dtype.
inline void expect_one_float_dtype(std::initializer_list<DType> dtypes) {
  for (const DType dtype : dtypes) {
    expect(is_float(dtype) && dtype == *dtypes.begin(), "operands need one floating-point dtype");
  }
}

}  // namespace graft
