// What each instruction computes. One that a GPU only approximates is correctly rounded here.
#include <algorithm>
#include <cfenv>
#include <cmath>
#include <limits>

#include "module.hpp"

namespace graft::test::ptx {
namespace {

using Bits = std::uint64_t;
__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

template <class T>
T from(Bits bits) {
  if constexpr (std::is_same_v<T, bool>) {
    return (bits & 1) != 0;
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(bits);
  } else if constexpr (sizeof(T) == 2) {
    return std::bit_cast<T>(static_cast<std::uint16_t>(bits));
  } else {
    return std::bit_cast<T>(
        static_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, Bits>>(bits));
  }
}

template <class T>
Bits bits_of(T value) {
  if constexpr (std::is_integral_v<T>) {
    return +value;
  } else if constexpr (sizeof(T) == 2) {
    return value.bits;
  } else {
    return std::bit_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, Bits>>(value);
  }
}

/// From a function of up to three values of one type, whose result has that type too.
template <class T, class Function>
Arithmetic lifted(Function function) {
  return [function](const Sources& in) {
    if constexpr (std::is_invocable_v<Function, T>) {
      return bits_of(static_cast<T>(function(from<T>(in.a))));
    } else if constexpr (std::is_invocable_v<Function, T, T>) {
      return bits_of(static_cast<T>(function(from<T>(in.a), from<T>(in.b))));
    } else {
      return bits_of(static_cast<T>(function(from<T>(in.a), from<T>(in.b), from<T>(in.c))));
    }
  };
}

/// A relation holds for some of four outcomes.
template <class T>
Arithmetic comparison(const Opcode& opcode) {
  enum : unsigned { less = 1, equal = 2, greater = 4, unordered = 8 };
  const std::pair<std::string, unsigned> relations[] = {
      {"lt", less},       {"le", less | equal},
      {"eq", equal},      {"ne", less | greater},
      {"gt", greater},    {"ge", greater | equal},
      {"nan", unordered}, {"num", less | equal | greater}};
  for (const auto& [name, ordered] : relations) {
    if (!opcode.has(name) && !opcode.has(name + "u")) continue;
    return [holds = ordered | (opcode.has(name) ? 0U : unordered)](const Sources& in) -> Bits {
      const T a = from<T>(in.a);
      const T b = from<T>(in.b);
      const unsigned outcome = (a < b ? less : 0U) | (a == b ? equal : 0U) | (a > b ? greater : 0U);
      return (holds & (outcome == 0 ? unordered : outcome)) != 0 ? 1 : 0;
    };
  }
  return {};
}

template <class T>
std::map<std::string, Arithmetic> on_floats() {
  return {{"add", lifted<T>(std::plus<T>())},
          {"sub", lifted<T>(std::minus<T>())},
          {"mul", lifted<T>(std::multiplies<T>())},
          {"div", lifted<T>(std::divides<T>())},
          {"neg", lifted<T>(std::negate<T>())},
          {"fma", lifted<T>([](T a, T b, T c) { return std::fma(a, b, c); })},
          {"abs", lifted<T>([](T a) { return std::abs(a); })},
          {"min", lifted<T>([](T a, T b) { return std::fmin(a, b); })},
          {"max", lifted<T>([](T a, T b) { return std::fmax(a, b); })},
          {"copysign", lifted<T>([](T a, T b) { return std::copysign(b, a); })},
          {"rcp", lifted<T>([](T a) { return 1 / a; })},
          {"sqrt", lifted<T>([](T a) { return std::sqrt(a); })},
          {"rsqrt", lifted<T>([](T a) { return 1 / std::sqrt(static_cast<double>(a)); })},
          {"ex2", lifted<T>([](T a) { return std::exp2(a); })},
          {"lg2", lifted<T>([](T a) { return std::log2(a); })}};
}

template <class T>
Arithmetic float_arithmetic(const Opcode& opcode) {
  if (opcode.name() == "testp" && opcode.has("finite")) {
    return [](const Sources& in) { return bits_of(std::isfinite(from<T>(in.a))); };
  }
  static const std::map<std::string, Arithmetic> all = on_floats<T>();
  if (!all.contains(opcode.name())) return {};
  if (!opcode.has("ftz")) return all.at(opcode.name());
  return [exact = all.at(opcode.name())](const Sources& in) {
    const auto flushed = [](Bits bits) {
      const T x = from<T>(bits);
      return std::fpclassify(x) == FP_SUBNORMAL ? bits_of(std::copysign(T{0}, x)) : bits;
    };
    return flushed(exact({flushed(in.a), flushed(in.b), flushed(in.c), 0, in.carry}));
  };
}

/// Sums and products, with their halves and carries.
template <class T>
Arithmetic integer_sum(const Opcode& opcode) {
  const std::string& name = opcode.name();
  const bool multiplies = name.starts_with('m');
  if (name == "add" && !opcode.has("cc")) return lifted<T>([](Bits a, Bits b) { return a + b; });
  return [multiplies, adds = name != "mul", subtracts = name.starts_with("sub"),
          takes_carry = name.ends_with('c'), gives_carry = opcode.has("cc"),
          shift = opcode.has("hi") ? 8 * sizeof(T) : 0,
          is_wide = opcode.has("wide")](const Sources& in) -> Bits {
    using Unsigned = std::make_unsigned_t<T>;
    const auto product = static_cast<UnsignedWide>(Wide{from<T>(in.a)}) * Wide{from<T>(in.b)};
    const Bits first = multiplies ? static_cast<Bits>(product >> shift) : in.a;
    const Bits second = multiplies ? in.c : in.b;
    if (is_wide) return first + (adds ? second : 0);
    const Wide other = Wide{adds ? from<Unsigned>(second) : 0} + (takes_carry && in.carry ? 1 : 0);
    const Wide sum = from<Unsigned>(first) + (subtracts ? -other : other);
    if (gives_carry) in.carry = sum != static_cast<Unsigned>(sum);
    return bits_of(static_cast<T>(sum));
  };
}

Bits low_bits(Bits count) { return count >= 64 ? ~Bits{0} : (Bits{1} << count) - 1; }

Bits permuted(const Sources& in) {
  const Bits bytes = from<std::uint32_t>(in.a) | in.b << 32;
  Bits result = 0;
  for (int i = 0; i < 4; ++i) {
    const Bits choice = in.c >> 4 * i;
    const Bits byte = bytes >> 8 * (choice & 7) & 0xff;
    result |= ((choice & 8) == 0 ? byte : (byte >> 7) * 0xff) << 8 * i;
  }
  return result;
}

template <class T>
std::map<std::string, Arithmetic> on_integers() {
  static constexpr std::uint32_t kWidth = 8 * sizeof(T);
  const auto count = [](Bits bits) { return std::min(from<std::uint32_t>(bits), kWidth); };
  const auto extract = [](const Sources& in) {
    const Bits length = std::min<Bits>(in.c & 0xff, kWidth - (in.b & 0xff));
    const Bits field = bits_of(from<T>(in.a)) >> (in.b & 0xff) & low_bits(length);
    const bool is_negative = std::is_signed_v<T> && length > 0 && field >> (length - 1) != 0;
    return is_negative ? field | ~low_bits(length) : field;
  };
  const auto insert = [](const Sources& in) {
    const Bits mask = low_bits(in.d & 0xff) << (in.c & 0xff);
    return (in.b & ~mask) | (in.a << (in.c & 0xff) & mask);
  };
  // A GPU does not trap on a division by zero.
  return {{"div", lifted<T>([](Wide a, Wide b) { return b == 0 ? -1 : a / b; })},
          {"rem", lifted<T>([](Wide a, Wide b) { return b == 0 ? a : a % b; })},
          {"neg", lifted<T>([](Wide a) { return -a; })},
          {"abs", lifted<T>([](Wide a) { return a < 0 ? -a : a; })},
          {"min", lifted<T>([](T a, T b) { return std::min(a, b); })},
          {"max", lifted<T>([](T a, T b) { return std::max(a, b); })},
          {"clz", lifted<T>([](std::make_unsigned_t<T> a) { return std::countl_zero(a); })},
          {"shl",
           [=](const Sources& in) {
             return bits_of(static_cast<T>(UnsignedWide{in.a} << count(in.b)));
           }},
          {"shr",
           [=](const Sources& in) {
             return bits_of(static_cast<T>(Wide{from<T>(in.a)} >> count(in.b)));
           }},
          {"bfe", extract},
          {"bfi", insert},
          {"prmt", permuted}};
}

template <class T>
Arithmetic integer_arithmetic(const Opcode& opcode) {
  for (const char* name : {"add", "addc", "sub", "subc", "mul", "mad", "madc"}) {
    if (opcode.name() == name) return integer_sum<T>(opcode);
  }
  if (opcode.name() == "shf" && opcode.has("wrap")) {
    return [left = opcode.has("l")](const Sources& in) {
      const Bits both = from<std::uint32_t>(in.a) | in.b << 32;
      return left ? both << (in.c & 31) >> 32 : both >> (in.c & 31) & low_bits(32);
    };
  }
  static const std::map<std::string, Arithmetic> all = on_integers<T>();
  return all.contains(opcode.name()) ? all.at(opcode.name()) : Arithmetic();
}

/// By way of a type that holds every value of every other.
using Exact = long double;

template <class T>
Bits narrowed(Exact x) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    return std::isnan(x)
               ? 0
               : bits_of(static_cast<T>(std::clamp<Exact>(x, Limits::min(), Limits::max())));
  } else {
    return bits_of(static_cast<T>(static_cast<std::conditional_t<sizeof(T) == 2, float, T>>(x)));
  }
}

template <class T>
Exact widened(Bits bits) {
  return static_cast<std::conditional_t<std::is_arithmetic_v<T>, T, float>>(from<T>(bits));
}

Arithmetic conversion(const Opcode& opcode) {
  const DType target = opcode.types().at(0);
  const DType source = opcode.types().at(1);
  if (!is_float(target) && !is_float(source)) {
    const auto cut = []<class T>(std::type_identity<T>) {
      return +[](Bits x) { return bits_of(from<T>(x)); };
    };
    if (opcode.has("sat")) return {};
    return [first = visit_dtype(source, cut),
            second = visit_dtype(target, cut)](const Sources& in) { return second(first(in.a)); };
  }
  return
      [widen = visit_dtype(source, []<class T>(std::type_identity<T>) { return &widened<T>; }),
       narrow = visit_dtype(target, []<class T>(std::type_identity<T>) { return &narrowed<T>; }),
       to_whole = opcode.has("rni") || opcode.has("rzi") || opcode.has("rmi") || opcode.has("rpi"),
       to_unit = opcode.has("sat") && is_float(target)](const Sources& in) {
        const Exact x = to_whole ? std::rint(widen(in.a)) : widen(in.a);
        return narrow(to_unit ? std::fmin(std::fmax(x, 0), 1) : x);
      };
}

/// Instructions whose type makes no difference.
Arithmetic on_bits(const std::string& name) {
  static const std::map<std::string, Arithmetic> all{
      {"mov", [](const Sources& in) { return in.a; }},
      {"cvta", [](const Sources& in) { return in.a; }},
      {"selp", [](const Sources& in) { return from<bool>(in.c) ? in.a : in.b; }},
      {"and", [](const Sources& in) { return in.a & in.b; }},
      {"or", [](const Sources& in) { return in.a | in.b; }},
      {"xor", [](const Sources& in) { return in.a ^ in.b; }},
      {"not", [](const Sources& in) { return ~in.a; }}};
  return all.contains(name) ? all.at(name) : Arithmetic();
}

Arithmetic rounded_to_nearest(const Opcode& opcode) {
  if (opcode.name() == "cvt") return conversion(opcode);
  if (Arithmetic plain = on_bits(opcode.name())) return plain;
  return visit_dtype(opcode.types().at(0), [&]<class T>(std::type_identity<T>) -> Arithmetic {
    if constexpr (std::is_floating_point_v<T>) {
      return opcode.name() == "setp" ? comparison<T>(opcode) : float_arithmetic<T>(opcode);
    } else if constexpr (std::is_integral_v<T> && sizeof(T) > 1) {
      return opcode.name() == "setp" ? comparison<T>(opcode) : integer_arithmetic<T>(opcode);
    } else {
      return {};
    }
  });
}

}  // namespace

Arithmetic arithmetic_of(const Opcode& opcode) {
  Arithmetic plain = rounded_to_nearest(opcode);
  if (!plain) throw Error("the interpreter lacks " + opcode.text());
  const std::pair<std::string, int> directions[] = {
      {"rz", FE_TOWARDZERO}, {"rm", FE_DOWNWARD}, {"rp", FE_UPWARD}};
  for (const auto& [name, direction] : directions) {
    if (!opcode.has(name) && !opcode.has(name + "i")) continue;
    return [plain, mode = direction](const Sources& in) {
      std::fesetround(mode);
      const Bits result = plain(in);
      std::fesetround(FE_TONEAREST);
      return result;
    };
  }
  return plain;
}

}  // namespace graft::test::ptx
