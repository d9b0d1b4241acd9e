// exp, log, tanh and sigmoid, within 4 ulp and right at zeros, infinities and NaN.
#pragma once

#include <bit>
#include <numbers>

#include "simd/addresses.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

template <class T>
struct Constants;

// NOLINTBEGIN(modernize-use-std-numbers): kLn2High is cut short on purpose.
template <>
struct Constants<float> {
  /// ln 2 in two parts. The first ends in zeros, so its product with an exponent is exact.
  static constexpr float kLn2High = 0x1.62e4p-1F;
  static constexpr float kLn2Low = 0x1.7f7d1cp-20F;
  /// (exp(r) - 1) / r for |r| <= ln 2 / 2, lowest power first: minimax, relative error 1.3e-8.
  static constexpr std::array kExp{1.0F,           0x1.fffffep-2F, 0x1.5554bp-3F,
                                   0x1.555674p-5F, 0x1.12279cp-7F, 0x1.6becp-10F};
  /// One term fewer, at 9.2e-8 in exp(r), which the sigmoid's few roundings leave room for.
  static constexpr std::array kShortExp{0x1.fffff6p-1F, 0x1.fffdc4p-2F, 0x1.555a6cp-3F,
                                        0x1.573aaep-5F, 0x1.0fa7fp-7F};
  static constexpr std::size_t kLogTerms = 4;
};

template <>
struct Constants<double> {
  static constexpr double kLn2High = 0x1.62e42feep-1;
  static constexpr double kLn2Low = 0x1.a39ef35793c76p-33;
  /// Likewise, by Chebyshev's economisation: relative error 2.3e-17.
  static constexpr std::array kExp{1.0,
                                   0x1.0000000000005p-1,
                                   0x1.555555555555ap-3,
                                   0x1.5555555552086p-5,
                                   0x1.111111110f20dp-7,
                                   0x1.6c16c17f4eb0ap-10,
                                   0x1.a01a01b14d4c5p-13,
                                   0x1.a019a6478f355p-16,
                                   0x1.71ddf55a632f3p-19,
                                   0x1.28a2e4dea3c37p-22,
                                   0x1.af634d6b2f12dp-26};
  static constexpr auto kShortExp = kExp;
  static constexpr std::size_t kLogTerms = 10;
};
// NOLINTEND(modernize-use-std-numbers)

/// Shortcuts for float32, where a table fits in a register.
struct Tables {
  /// 2^(j / 8), twice over for wider vectors. Each one's bits are less what shifting the
  /// exponent into place will add to them for j.
  static constexpr auto kEighths = [] {
    constexpr std::array kPowers{
        1.0F,          0x1.172b84p0F, 0x1.306fep0F, 0x1.4bfdaep0F, std::numbers::sqrt2_v<float>,
        0x1.8ace54p0F, 0x1.ae89fap0F, 0x1.d5818ep0F};
    std::array<std::uint32_t, 16> entries{};
    for (std::uint32_t j = 0; j < entries.size(); ++j) {
      entries[j] = std::bit_cast<std::uint32_t>(kPowers[j % 8]) - ((j % 8) << 20);
    }
    return std::bit_cast<std::array<float, 16>>(entries);
  }();
  /// exp(r) for |r| <= ln 2 / 16: minimax, relative error 2.5e-8.
  static constexpr std::array kExp{1.0F, 1.0F, 0x1.000882p-1F, 0x1.5548e6p-3F};

  /// tanh of the multiples of the step. The step makes the first few all but exact, since their
  /// errors count most, and the last one.
  static constexpr float kTanhStep = 0x1.35dap-1F;
  static constexpr std::array kTanh{0.0F,           0x1.14d9d6p-1F, 0x1.ac6f5p-1F,  0x1.e59392p-1F,
                                    0x1.f7fa64p-1F, 0x1.fd9874p-1F, 0x1.ff4836p-1F, 0x1.ffc93p-1F,
                                    0x1.ffefa8p-1F, 0x1.fffb2p-1F,  0x1.fffe8cp-1F, 0x1.ffff92p-1F,
                                    0x1.ffffdep-1F, 0x1.fffff6p-1F, 0x1.fffffep-1F, 1.0F};
  /// r / tanh(r) in r^2, for |r| up to half the step: minimax, relative error 6.1e-8.
  static constexpr std::array kCotangent{1.0F, 0x1.55535cp-2F, -0x1.67b73cp-6F};
};

/// first / 3, first * ratio / 5, first * ratio^2 / 7, ...: the series of atanh and atan.
template <class T, std::size_t kCount>
constexpr std::array<T, kCount> odd_reciprocals(T first, T ratio) {
  std::array<T, kCount> terms{};
  for (std::size_t i = 0; i < kCount; ++i, first *= ratio) {
    terms[i] = first / static_cast<T>(2 * i + 3);
  }
  return terms;
}

template <class T>
class Elementary {
 public:
  using V = Vector<T>;

  static HWY_INLINE V exp(V x) {
    // Past this the result is zero or infinite.
    constexpr T kLimit = (kBias + kFractionBits + 2) * std::numbers::ln2_v<T>;
    const Split x_split = split(clamp(x, -kLimit, kLimit));
    const V near_one = MulAdd(polynomial<C::kExp>(x_split.rest), x_split.rest, splat<T>(1));
    if constexpr (kScales) return scaled(near_one, x_split.exponent);
    // Two factors of half the exponent each reach the subnormals and infinity.
    const V first = MulAdd(x_split.exponent, splat<T>(0.5), splat(kRounder));
    const V second = Add(Sub(x_split.exponent, Sub(first, splat(kRounder))), splat(kRounder));
    return Mul(Mul(near_one, power_of_two(first)), power_of_two(second));
  }

  /// For x of at most zero. A result that would be subnormal may be zero, which is much quicker.
  static HWY_INLINE V decay(V x) {
    const Split x_split = split(at_least(splat(-kBias * std::numbers::ln2_v<T>), x));
    const V near_one = MulAdd(polynomial<C::kExp>(x_split.rest), x_split.rest, splat<T>(1));
    return Mul(near_one, power_of_two(x_split.rounded));
  }

  static HWY_INLINE V sigmoid(V x) {
    if constexpr (kLooksUp<T, 8>) return sigmoid_by_table(x);
    // At one end the power of two is infinite, so the result is zero; at the other it is zero.
    constexpr T kLn2 = std::numbers::ln2_v<T>;
    const V near = clamp(x, -(kBias + 1) * kLn2, kBias * kLn2);
    // This splits -x, without an instruction to negate it.
    const V rounded = NegMulAdd(near, splat(std::numbers::log2e_v<T>), splat(kRounder));
    const V exponent = Sub(rounded, splat(kRounder));
    const V rest =
        NegMulAdd(exponent, splat(C::kLn2Low), NegMulSub(exponent, splat(C::kLn2High), near));
    const V one = splat<T>(1);
    const V near_one = MulAdd(polynomial<C::kShortExp>(rest), rest, one);
    return Div(one, MulAdd(near_one, power_of_two(rounded), one));
  }

  /// (exp(2x) - 1) / (exp(2x) + 1), with a numerator that does not cancel near zero.
  static HWY_INLINE V tanh(V x) {
    if constexpr (kLooksUp<T, 16>) return tanh_by_table(x);
    // Past this the result rounds to one.
    constexpr T kHalfLn2 = std::numbers::ln2_v<T> / 2;
    constexpr T kLimit = (kFractionBits + 5) * kHalfLn2;
    // exp(2r) - 1 = r (2 + 4 r / 2 + ...), so x need not be doubled.
    constexpr auto kTerms = [] {
      auto terms = C::kExp;
      for (std::size_t i = 0; i < terms.size(); ++i) {
        terms[i] *= static_cast<T>(2 << i);
      }
      return terms;
    }();
    const V near = clamp(x, -kLimit, kLimit);
    const V rounded = MulAdd(near, splat(2 * std::numbers::log2e_v<T>), splat(kRounder));
    // ln 2 needs no second part: the curve flattens faster than that part's multiple grows.
    const V rest = NegMulAdd(Sub(rounded, splat(kRounder)), splat(kHalfLn2), near);
    const V scale = power_of_two(rounded);
    const V less_one = MulSub(Mul(scale, rest), polynomial<kTerms>(rest), Sub(splat<T>(1), scale));
    return Div(less_one, Add(less_one, splat<T>(2)));
  }

  static HWY_INLINE V log(V x) {
    const auto subnormal = Lt(x, splat(std::numeric_limits<T>::min()));
    Decomposed parts = decompose(IfThenElse(subnormal, Mul(x, splat(kIntegers)), x));
    parts.exponent = Sub(parts.exponent, IfThenElseZero(subnormal, splat<T>(kFractionBits)));
    V result = log_of(parts);
    result = IfThenElse(Lt(x, splat(kInfinity<T>)), result, x);
    result = IfThenElse(Lt(x, splat<T>(0)), NaN(kFull<T>), result);
    return IfThenElse(Eq(x, splat<T>(0)), splat(-kInfinity<T>), result);
  }

 protected:
  using C = Constants<T>;
  using Bits = hwy::MakeUnsigned<T>;
  static constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
  static constexpr T kBias = std::numeric_limits<T>::max_exponent - 1;
  /// From here on, the last bit of a number counts one.
  static constexpr T kIntegers = Bits{1} << kFractionBits;
  /// Adding this rounds to an integer and leaves it, biased as an exponent, in the last bits.
  static constexpr T kRounder = kIntegers * T{1.5} + kBias;

  /// x = exponent * ln 2 + rest. `rounded` is the exponent plus kRounder.
  struct Split {
    V rounded, exponent, rest;
  };

  /// x = 2^exponent * m, with m from sqrt(1/2) to sqrt(2).
  struct Decomposed {
    V exponent, m;
  };

  static HWY_INLINE Vector<Bits> bits(V x) { return BitCast(kFull<Bits>, x); }
  static HWY_INLINE V real(Vector<Bits> x) { return BitCast(kFull<T>, x); }
  static HWY_INLINE V power_of_two(V rounded) {
    return real(ShiftLeft<kFractionBits>(bits(rounded)));
  }
  static HWY_INLINE V clamp(V x, T least, T most) {
    return at_most(splat(most), at_least(splat(least), x));
  }

  static HWY_INLINE Split split(V x) {
    const V rounded = MulAdd(x, splat(std::numbers::log2e_v<T>), splat(kRounder));
    const V exponent = Sub(rounded, splat(kRounder));
    const V rest = NegMulAdd(exponent, splat(C::kLn2High), x);
    return {rounded, exponent, NegMulAdd(exponent, splat(C::kLn2Low), rest)};
  }

  /// AVX2 cannot broadcast an operand, and has too few registers for a long polynomial's terms. So
  /// they lie in memory as whole vectors, at an address that GCC cannot see through to broadcast
  /// them.
  template <std::array kTerms>
  struct Terms {
    static constexpr bool kInMemory = HWY_TARGET == HWY_AVX2 && kTerms.size() > 6;
    alignas(sizeof(V)) static constexpr auto kWhole = [] {
      std::array<T, kTerms.size() * kLanes<T>> whole{};
      for (std::size_t i = 0; i < whole.size(); ++i) {
        whole[i] = kTerms[i / kLanes<T>];
      }
      return whole;
    }();
    const T* whole;

    HWY_INLINE Terms() : whole(kInMemory ? opaque(kWhole.data()) : nullptr) {}

    HWY_INLINE V operator[](std::size_t i) const {
      return kInMemory ? load(whole + i * kLanes<T>) : splat(kTerms[i]);
    }
  };

  /// Horner's rule on every `kStep`-th term from `kFirst` on.
  template <std::size_t kFirst, std::size_t kStep, std::array kTerms>
  static HWY_INLINE V horner(V x, const Terms<kTerms>& terms) {
    if constexpr (kFirst + kStep >= kTerms.size()) {
      return terms[kFirst];
    } else {
      return MulAdd(horner<kFirst + kStep, kStep>(x, terms), x, terms[kFirst]);
    }
  }

  template <std::array kTerms>
  static HWY_INLINE V polynomial(V x) {
    // The CPU cannot look past a longer chain, so odd and even terms then form one each.
    constexpr std::size_t kLongestChain = 10;
    const Terms<kTerms> terms;
    if constexpr (kTerms.size() <= kLongestChain) {
      return horner<0, 1>(x, terms);
    } else {
      const V square = Mul(x, x);
      const V rest = MulAdd(horner<2, 2>(square, terms), x, horner<1, 2>(square, terms));
      return MulAdd(rest, x, terms[0]);
    }
  }

  /// Splits -x into eighths of ln 2, which leaves a rest for half as many terms.
  static HWY_INLINE V sigmoid_by_table(V x) {
    constexpr T kLn2 = std::numbers::ln2_v<T>;
    // At one end the power of two is infinite, so the result is zero; at the other it is lost.
    const V near = clamp(x, -(kBias + 1) * kLn2, 2 * kFractionBits * kLn2);
    const V rounder = splat(kRounder - kBias);
    const V rounded = NegMulAdd(near, splat(8 * std::numbers::log2e_v<T>), rounder);
    const V eighths = Sub(rounded, rounder);
    const V rest =
        NegMulAdd(eighths, splat(C::kLn2Low / 8), NegMulSub(eighths, splat(C::kLn2High / 8), near));
    const V power = real(Add(bits(look_up(Tables::kEighths.data(), rounded)),
                             ShiftLeft<kFractionBits - 3>(bits(rounded))));
    const V one = splat<T>(1);
    return Div(one, MulAdd(polynomial<Tables::kExp>(rest), power, one));
  }

  /// tanh(a + r) = (tanh(a) q + r) / (q + tanh(a) r), where q = r / tanh(r).
  static HWY_INLINE V tanh_by_table(V x) {
    constexpr T kStep = Tables::kTanhStep;
    const V size = at_most(splat(kStep * (Tables::kTanh.size() - 1)), Abs(x));
    const V rounded = MulAdd(size, splat(1 / kStep), splat(kIntegers));
    const V rest = NegMulAdd(Sub(rounded, splat(kIntegers)), splat(kStep), size);
    const V known = look_up(Tables::kTanh.data(), rounded);
    const V q = polynomial<Tables::kCotangent>(Mul(rest, rest));
    return CopySignToAbs(Div(MulAdd(known, q, rest), MulAdd(known, rest, q)), x);
  }

  /// exp(x) - 1, for x whose exponential is a normal number.
  static HWY_INLINE V exp_less_one(V x) {
    const Split x_split = split(x);
    const V scale = power_of_two(x_split.rounded);
    return MulSub(Mul(scale, x_split.rest), polynomial<C::kExp>(x_split.rest),
                  Sub(splat<T>(1), scale));
  }

  /// For a positive normal number.
  static HWY_INLINE Decomposed decompose(V x) {
    const auto least_m = bits(splat(std::numbers::sqrt2_v<T> / 2));
    const auto biased = ShiftRight<kFractionBits>(Add(bits(x), Sub(bits(splat<T>(1)), least_m)));
    return {Sub(Or(real(biased), splat(kIntegers)), splat(kIntegers + kBias)),
            real(Add(Sub(bits(x), ShiftLeft<kFractionBits>(biased)), bits(splat<T>(1))))};
  }

  /// log(1 + f) = 2 atanh(s), with s = f / (2 + f). As 2s = f - s f, the exact f carries most of
  /// it.
  static HWY_INLINE V log_of(const Decomposed& x) {
    constexpr auto kTerms = odd_reciprocals<T, C::kLogTerms>(2, 1);
    const V f = Sub(x.m, splat<T>(1));
    const V s = Div(f, Add(x.m, splat<T>(1)));
    const V square = Mul(s, s);
    const V near_one = NegMulAdd(s, NegMulAdd(polynomial<kTerms>(square), square, f), f);
    return MulAdd(x.exponent, splat(C::kLn2High), MulAdd(x.exponent, splat(C::kLn2Low), near_one));
  }
};

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
