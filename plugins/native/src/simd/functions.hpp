// More of the C library's functions, on vectors. Each covers the common arguments, and says which
// lanes it leaves to the library. Their exact steps count on a fused multiply-add. Only erf and
// round need neither.
#pragma once

#include <cmath>

#include "simd/elementary.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

template <class T>
struct FunctionConstants;

template <>
struct FunctionConstants<float> {
  /// Each part is what the ones before it leave of pi / 2.
  static constexpr std::array kHalfPi{0x1.921fb6p0F, -0x1.777a5cp-25F, -0x1.ee59dap-50F};
  /// Up to here, a rounded quotient finds the nearest quarter turn closely enough.
  static constexpr float kLargestAngle = 0x1p17F;
  /// Enough that each series' remainder is under half an ulp.
  static constexpr std::size_t kSineTerms = 4, kCosineTerms = 5, kArctangentTerms = 8;
  /// Past this the error function rounds to one, and here the quotient below is just above one.
  static constexpr float kErfLimit = 3.9375F;
  /// erf(x) / x as a quotient of polynomials in x^2, lowest power first: minimax, to 1.9e-8.
  static constexpr std::array kErfAbove{0x1.20dd74p+0F, 0x1.85f3e0p-3F,  0x1.b01e20p-5F,
                                        0x1.ed914cp-9F, 0x1.2ab8b0p-12F, 0x1.132880p-19F};
  static constexpr std::array kErfBelow{1.0F,           0x1.011020p-1F,  0x1.d3641ep-4F,
                                        0x1.ea82f8p-7F, 0x1.30c088p-10F, 0x1.3f8962p-15F};
  /// erf(j / 4 + r) for |r| <= 1 / 8, with a row for each power of r and a column for each j:
  /// minimax, within 2.2 ulp. It is one at kErfPiecesEnd, and nowhere more.
  static constexpr float kErfPieces[6][16]{
      {0.0F, 0x1.1af54ep-2F, 0x1.0a7ef6p-1F, 0x1.6c1c98p-1F, 0x1.af767ap-1F, 0x1.d8865ep-1F,
       0x1.eea556p-1F, 0x1.f92d08p-1F, 0x1.fd9ae2p-1F, 0x1.ff4048p-1F, 0x1.ffcaa8p-1F,
       0x1.fff2dp-1F, 0x1.fffd1ap-1F, 0x1.ffff7p-1F, 0x1.ffffe8p-1F, 0x1.fffffcp-1F},
      {0x1.20dd76p0F, 0x1.0f5d18p0F, 0x1.c1efccp-1F, 0x1.492e44p-1F, 0x1.a911fp-2F, 0x1.e4653p-3F,
       0x1.e72372p-4F, 0x1.b0553p-5F, 0x1.529bap-6F, 0x1.d4143cp-8F, 0x1.1d8316p-9F,
       0x1.3360cep-11F, 0x1.2408eap-13F, 0x1.e9b5eap-16F, 0x1.6a5972p-18F, 0x1.e72f3ep-21F},
      {-0x1.ed890ep-17F, -0x1.0f5be6p-2F, -0x1.c1ef08p-2F, -0x1.edc704p-2F, -0x1.a9104cp-2F,
       -0x1.2ec172p-2F, -0x1.6d6026p-3F, -0x1.7a5396p-4F, -0x1.52b32cp-5F, -0x1.077166p-6F,
       -0x1.63ec12p-8F, -0x1.a7d2bcp-10F, -0x1.a9d658p-12F, -0x1.a5a2f6p-14F, -0x1.14b75ep-15F,
       -0x1.ed6ad4p-21F},
      {-0x1.808efcp-2F, -0x1.3c9e4ap-2F, -0x1.2bfdeap-3F, 0x1.b6aad6p-6F, 0x1.1b6244p-3F,
       0x1.571c0cp-3F, 0x1.1c2a1ep-3F, 0x1.71494cp-4F, 0x1.8b0ae6p-5F, 0x1.63ef4cp-6F,
       0x1.119d74p-7F, 0x1.69cc4cp-9F, 0x1.9db0fep-11F, 0x1.9a9922p-13F, 0x1.62bd6cp-15F,
       0x1.218946p-16F},
      {-0x1.dfde5ap-8F, 0x1.023cfap-3F, 0x1.74fe48p-3F, 0x1.348e3p-3F, 0x1.1a0872p-4F,
       -0x1.5ac16ep-8F, -0x1.655536p-5F, -0x1.846434p-5F, -0x1.143cb6p-5F, -0x1.2feb78p-6F,
       -0x1.3adf54p-7F, -0x1.88d4fp-9F, -0x1.d7cdc6p-10F, 0x1.28ef24p-14F, 0x1.b3832ep-11F,
       -0x1.6b85dep-14F},
      {0x1.2177d2p-3F, 0x1.4c4a2ap-4F, 0x1.11057p-7F, -0x1.aab48cp-5F, -0x1.1adc72p-4F,
       -0x1.810f0ep-5F, -0x1.e97e9ap-7F, 0x1.aa21a8p-8F, 0x1.ab0b9cp-7F, 0x1.5ce714p-7F,
       0x1.918facp-8F, 0x1.6b4262p-9F, 0x1.0cdd42p-10F, 0x1.4d412ep-12F, 0x1.5e30aap-14F,
       -0x1.8aed7p-13F}};
  static constexpr float kErfPiecesEnd = 3.874F;
  /// The logarithm of the largest power: just short of overflow and of the subnormals.
  static constexpr float kLargestLog = 87;
};

template <>
struct FunctionConstants<double> {
  static constexpr std::array kHalfPi{0x1.921fb54442d18p0, 0x1.1a62633145c07p-54,
                                      -0x1.f1976b7ed8fbcp-110};
  static constexpr double kLargestAngle = 0x1p32;
  static constexpr std::size_t kSineTerms = 8, kCosineTerms = 9, kArctangentTerms = 19;
  static constexpr double kErfLimit = 6;
  /// log(erfc(x)) / x, lowest power first: minimax for erf, to a relative error of 2.6e-16.
  static constexpr std::array kLogErfc{
      -0x1.20dd750429b6cp+0,  -0x1.45f306dc9cc1bp-1,  -0x1.a4f4e2a14c201p-4,
      0x1.3966856f907f0p-6,   0x1.b6b76497ba286p-13,  -0x1.bca740162fcd7p-10,
      0x1.356cac03c9c28p-11,  -0x1.b5457b1b86666p-16, -0x1.0c96e01f16bd7p-14,
      0x1.e48794cc0a91fp-16,  -0x1.27d0aa8b71d37p-19, -0x1.184361396d992p-18,
      0x1.88660ff2c3524p-19,  -0x1.394424e52f3e6p-20, 0x1.62e629001e490p-22,
      -0x1.2b518f41fe324p-24, 0x1.785200a29ed35p-27,  -0x1.579ee5b634875p-30,
      0x1.aecf57673d436p-34,  -0x1.4b2fcd7cc7261p-38, 0x1.d59c1671f27c4p-44};
  /// A power's error grows with its logarithm, and is about half of the promised 16 ulp here.
  static constexpr double kLargestLog = 200;
};

/// The Taylor terms 1 / n!, -1 / (n + 2)!, ... from n = `first` on, for a positive `sign`.
template <class T, std::size_t kCount>
constexpr std::array<T, kCount> circular_terms(int first, double sign) {
  std::array<T, kCount> terms{};
  double term = sign;
  for (int n = 2; n <= first; ++n) {
    term /= n;
  }
  for (T& each : terms) {
    each = static_cast<T>(term);
    term /= -(first + 1) * (first + 2);
    first += 2;
  }
  return terms;
}

template <class T>
class Functions : Elementary<T> {
 public:
  using V = Vector<T>;
  using Lanes = Mask<ScalableTag<T>>;

  /// `value` is right in the `covered` lanes.
  struct Attempt {
    V value;
    Lanes covered;
  };

  static HWY_INLINE Attempt sin(V x, V /*unused*/) {
    const Attempt result = shifted_sine(Abs(x), 0);
    return {Xor(result.value, And(x, SignBit(kFull<T>))), result.covered};
  }

  static HWY_INLINE Attempt cos(V x, V /*unused*/) { return shifted_sine(Abs(x), 1); }

  /// The logarithm of the rounded sum, and to first order that of what the rounding lost.
  static HWY_INLINE Attempt log1p(V x, V /*unused*/) {
    const V sum = Add(x, splat<T>(1));
    const V lost = Sub(x, Sub(sum, splat<T>(1)));
    const V value = Add(E::log_of(E::decompose(sum)), Div(lost, sum));
    return {CopySign(value, x), is_positive_normal(sum)};
  }

  static HWY_INLINE Attempt expm1(V x, V /*unused*/) {
    return {E::exp_less_one(at_least(splat(-F::kLargestLog), x)), Lt(x, splat(F::kLargestLog))};
  }

  static HWY_INLINE V erf(V x) {
    if constexpr (kLooksUp<T, 16>) {
      const V size = at_most(splat(F::kErfPiecesEnd), Abs(x));
      const V rounder = splat(E::kIntegers / 4);
      const V rounded = Add(size, rounder);
      const V rest = Sub(size, Sub(rounded, rounder));
      V sum = look_up(F::kErfPieces[5], rounded);
      GRAFT_UNROLL
      for (int power = 4; power >= 0; --power) {
        sum = MulAdd(sum, rest, look_up(F::kErfPieces[power], rounded));
      }
      return CopySignToAbs(sum, x);
    } else if constexpr (std::is_same_v<T, float>) {
      const V near = E::clamp(x, -F::kErfLimit, F::kErfLimit);
      const V square = Mul(near, near);
      const V above = Mul(near, E::template polynomial<F::kErfAbove>(square));
      return E::clamp(Div(above, E::template polynomial<F::kErfBelow>(square)), -1, 1);
    } else {
      // 1 - exp(log(erfc(x))) needs no cases: it neither cancels near 0 nor overshoots 1.
      const V size = at_most(splat(F::kErfLimit), Abs(x));
      return CopySign(E::exp_less_one(Mul(size, E::template polynomial<F::kLogErfc>(size))), x);
    }
  }

  /// Ties go to even. Highway's scalar Round adds a half, which may itself be rounded.
  static HWY_INLINE V round(V x) {
    if constexpr (kLanes<T> == 1) return splat(std::rint(GetLane(x)));
    return Round(x);
  }

  static HWY_INLINE Attempt atan2(V y, V x) {
    constexpr T kPi = std::numbers::pi_v<T>;
    constexpr auto kTerms = odd_reciprocals<T, F::kArctangentTerms>(-1, -1);
    const Lanes is_steep = Gt(Abs(y), Abs(x));
    const V rise = IfThenElse(is_steep, Abs(x), Abs(y));
    const V run = IfThenElse(is_steep, Abs(y), Abs(x));
    const V both = Add(rise, run);
    // Past pi / 8, the angle is measured from the diagonal.
    const Lanes is_far = Gt(rise, Mul(run, splat(std::numbers::sqrt2_v<T> - 1)));
    const V slope = Div(IfThenElse(is_far, Sub(rise, run), rise), IfThenElse(is_far, both, run));
    V angle = Add(odd_series<kTerms>(slope), IfThenElseZero(is_far, splat(kPi / 4)));
    angle = IfThenElse(is_steep, Sub(splat(kPi / 2), angle), angle);
    angle = IfThenElse(Lt(x, splat<T>(0)), Sub(splat(kPi), angle), angle);
    return {CopySign(angle, y), is_positive_normal(both)};
  }

  static HWY_INLINE Attempt pow(V x, V y) {
    const Sum log = long_log(Abs(x));
    const V high = Mul(y, log.high);
    const V low = MulAdd(y, log.low, MulSub(y, log.high, high));
    const auto parts = E::split(high);
    const V rest = Add(parts.rest, low);
    const V near_one = MulAdd(E::template polynomial<Constants<T>::kExp>(rest), rest, splat<T>(1));
    const V size = Mul(near_one, E::power_of_two(parts.rounded));

    const V half = Mul(y, splat<T>(0.5));
    const Lanes is_real = Or(Gt(x, splat<T>(0)), Eq(y, Round(y)));
    const Lanes in_range = And(is_positive_normal(Abs(x)), Lt(Abs(high), splat(F::kLargestLog)));
    return {IfThenElse(Eq(half, Round(half)), size, CopySign(size, x)), And(is_real, in_range)};
  }

  /// Exact while the quotient has a fraction. Rounding makes it too large by at most one.
  static HWY_INLINE Attempt fmod(V x, V y) {
    const V times = Floor(Div(Abs(x), Abs(y)));
    const V rest = NegMulAdd(times, Abs(y), Abs(x));
    const V value = IfThenElse(Lt(rest, splat<T>(0)), Add(rest, Abs(y)), rest);
    return {CopySign(value, x), And(Lt(times, splat(E::kIntegers)), is_positive_normal(Abs(y)))};
  }

 private:
  using E = Elementary<T>;
  using F = FunctionConstants<T>;

  /// A number with more digits than one float holds.
  struct Sum {
    V high, low;
  };

  static HWY_INLINE Lanes is_positive_normal(V x) {
    return And(Ge(x, splat(std::numeric_limits<T>::min())), Lt(x, splat(kInfinity<T>)));
  }

  /// x + terms[0] x^3 + terms[1] x^5 + ...
  template <std::array kTerms>
  static HWY_INLINE V odd_series(V x) {
    const V square = Mul(x, x);
    return MulAdd(Mul(x, square), E::template polynomial<kTerms>(square), x);
  }

  /// sin(x + quarters * pi / 2), for x of at least zero.
  static HWY_INLINE Attempt shifted_sine(V x, T quarters) {
    constexpr auto kSine = circular_terms<T, F::kSineTerms>(3, -1);
    constexpr auto kCosine = circular_terms<T, F::kCosineTerms>(0, 1);
    constexpr int kSignBit = 8 * sizeof(T) - 1;
    // The last two bits of the rounded sum are the quadrant.
    const V rounder = splat(E::kIntegers + quarters);
    const V rounded = MulAdd(x, splat(2 * std::numbers::inv_pi_v<T>), rounder);
    const V turns = Sub(rounded, rounder);
    V rest = x;
    for (const T part : F::kHalfPi) {
      rest = NegMulAdd(turns, splat(part), rest);
    }
    const Lanes is_odd =
        RebindMask(kFull<T>, TestBit(E::bits(rounded), splat<typename E::Bits>(1)));
    const V size = IfThenElse(is_odd, E::template polynomial<kCosine>(Mul(rest, rest)),
                              odd_series<kSine>(rest));
    const V sign = And(E::real(ShiftLeft<kSignBit - 1>(E::bits(rounded))), SignBit(kFull<T>));
    return {Xor(size, sign), Lt(x, splat(F::kLargestAngle))};
  }

  /// For `large` of at least the size of `small`, or zero.
  static HWY_INLINE Sum exact_sum(V large, V small) {
    const V high = Add(large, small);
    return {high, Add(Sub(large, high), small)};
  }

  /// The logarithm of a normal number with five more bits, which a large exponent would magnify.
  /// It is 2 atanh(s) as in Elementary, with the part of s that the division rounds off.
  static HWY_INLINE Sum long_log(V x) {
    using C = Constants<T>;
    constexpr auto kTerms = odd_reciprocals<T, C::kLogTerms + 1>(2, 1);
    const auto parts = E::decompose(x);
    const V one = splat<T>(1);
    const V f = Sub(parts.m, one);
    const V s = Div(f, Add(parts.m, one));
    const V square = Mul(s, s);
    const V remainder = NegMulAdd(s, f, Sub(f, Add(s, s)));
    const V lost = Mul(remainder, Add(Sub(one, s), square));
    const Sum head = exact_sum(Mul(parts.exponent, splat(C::kLn2High)), Add(s, s));
    const V least = MulAdd(parts.exponent, splat(C::kLn2Low), Add(lost, head.low));
    return exact_sum(head.high,
                     MulAdd(Mul(s, square), E::template polynomial<kTerms>(square), least));
  }
};

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
