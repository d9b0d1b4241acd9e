// The chains that networks spend most time in, compiled whole. The interpreter takes about as long
// for a link as arithmetic does, and cannot overlap a function with what follows it.
#pragma once

#include "simd/ahead.hpp"
#include "simd/chain_routines.hpp"
#include "simd/elementwise.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

template <Link::Kind kKind, class V>
HWY_INLINE V compute_link(V a, V b, V c) {
  using enum Link::Kind;
  static_assert(kKind >= sigmoid && kKind <= multiply_add, "add this kind below");
  // clang-format off
  switch (kKind) {
    case add: return operation::Sum::apply(a, b);
    case subtract: return operation::Difference::apply(a, b);
    case multiply: return operation::Product::apply(a, b);
    case divide: return operation::Quotient::apply(a, b);
    case minimum: return operation::Minimum::apply(a, b);
    case maximum: return operation::Maximum::apply(a, b);
    case erf: return operation::ErrorFunction::apply(a, b);
    case sigmoid: return operation::Sigmoid::apply(a, b);
    default: return operation::MultiplyAdd::apply(a, b, c);
  }
  // clang-format on
}

/// What passes from link to link.
struct ChainRegisters {
  Vector<float> held, kept;
};

/// A link on one row, with its addresses found and its singles spread.
template <LinkForm kForm>
class KnownLink {
 public:
  using V = Vector<float>;

  HWY_INLINE KnownLink(const Link& link, std::byte* const* addresses)
      : result_(reinterpret_cast<float*>(addresses[link.result.entry])) {
    GRAFT_UNROLL
    for (std::size_t j = 0; j < 3; ++j) {
      arguments_[j] = reinterpret_cast<const float*>(addresses[link.arguments[j].entry]);
      singles_[j] = splat(kForm.from[j] == LinkForm::From::single ? *arguments_[j] : 0);
    }
  }

  HWY_INLINE void fetch(Index i) const {
    if (kForm.from[0] == LinkForm::From::row) fetch_ahead(arguments_[0] + i);
  }

  /// Takes `count` elements from `i` on.
  HWY_INLINE void take(ChainRegisters& registers, V& sums, Index i, Index count) const {
    using To = LinkForm::To;
    const V value =
        compute_link<kForm.kind>(argument<0>(registers, i, count), argument<1>(registers, i, count),
                                 argument<2>(registers, i, count));
    registers.held = value;
    if constexpr (kForm.to == To::kept) registers.kept = value;
    if constexpr (kForm.to == To::row) store_first(value, result_ + i, count);
    if constexpr (kForm.to == To::sum_of_squares) {
      const V term =
          count < kLanes<float> ? IfThenElseZero(FirstN(kFull<float>, count), value) : value;
      sums = MulAdd(term, term, sums);
    }
  }

  HWY_INLINE void finish(V sums) const {
    if constexpr (kForm.to == LinkForm::To::sum_of_squares) store(sums, result_);
  }

 private:
  template <std::size_t kPlace>
  HWY_INLINE V argument(const ChainRegisters& registers, Index i, Index count) const {
    using enum LinkForm::From;
    constexpr LinkForm::From kFrom = kForm.from[kPlace];
    if constexpr (kFrom == row) return load_first(arguments_[kPlace] + i, count);
    if constexpr (kFrom == single) return singles_[kPlace];
    return kFrom == kept ? registers.kept : registers.held;
  }

  V singles_[3];
  const float* arguments_[3];
  float* result_;
};

template <class... Links>
HWY_INLINE void follow_links(Index width, const Links... links) {
  // Enough sums to hide an addition's latency, and a whole cache line on every target.
  constexpr Index kUnroll = 4;
  constexpr Index kStep = kLanes<float>;
  const Vector<float> zero = splat(0.0F);
  Vector<float> sums[kUnroll] = {zero, zero, zero, zero};
  ChainRegisters registers{zero, zero};
  Index i = 0;
  for (; i + kUnroll * kStep <= width; i += kUnroll * kStep) {
    GRAFT_UNROLL
    for (Index j = 0; j < kUnroll; ++j) {
      if (j * kStep % kMaxLanes == 0) (links.fetch(i + j * kStep), ...);
      (links.take(registers, sums[j], i + j * kStep, kStep), ...);
    }
  }
  for (; i < width; i += kStep) {
    (links.take(registers, sums[0], i, width - i), ...);
  }
  (links.finish(Add(Add(sums[0], sums[1]), Add(sums[2], sums[3]))), ...);
}

template <LinkForm... kForms>
struct KnownChain {
  static constexpr std::array kAll{kForms...};

  static void run(const ChainJob& job) { run_links(job, std::make_index_sequence<kAll.size()>()); }

  template <std::size_t... I>
  static HWY_INLINE void run_links(const ChainJob& job, std::index_sequence<I...> /*places*/) {
    follow_links(job.width, KnownLink<kForms>(job.first[I], job.addresses)...);
  }
};

template <class... Chains>
struct KnownChains {
  static ChainRoutine find(std::span<const LinkForm> forms) {
    ChainRoutine found = nullptr;
    ((found = std::ranges::equal(forms, Chains::kAll) ? Chains::run : found), ...);
    return found;
  }
};

namespace forms {

using enum Link::Kind;
using enum LinkForm::From;
using To = LinkForm::To;

constexpr LinkForm to(To target, LinkForm form) { return {form.kind, form.from, target}; }
constexpr LinkForm keep(LinkForm form) { return to(To::kept, form); }
constexpr LinkForm out(LinkForm form) { return to(To::row, form); }

constexpr LinkForm kCentre{subtract, {row, single}};
constexpr LinkForm kBias{add, {row, row}};
constexpr LinkForm kScale{multiply, {row, single}};
constexpr LinkForm kShrink{divide, {row, single}};
constexpr LinkForm kTimes{multiply, {held, single}};
constexpr LinkForm kOver{divide, {held, single}};
constexpr LinkForm kPlus{add, {held, single}};
constexpr LinkForm kTimesPlus{multiply_add, {held, single, single}};
constexpr LinkForm kTimesPlusRows{multiply_add, {held, row, row}};
constexpr LinkForm kTimesRow{multiply, {held, row}};
constexpr LinkForm kTimesKept{multiply, {held, kept}};
constexpr LinkForm kAtLeast{maximum, {single, held}};
constexpr LinkForm kAtMost{minimum, {single, held}};
constexpr LinkForm kErf{erf, {held}};
constexpr LinkForm kSigmoid{sigmoid, {held}};

// Each needs a case in sdk/check.
using Known = KnownChains<
    // Variances.
    KnownChain<to(To::sum_of_squares, kCentre)>,
    KnownChain<to(To::sum_of_squares, {subtract, {single, row}})>,
    // Normalisations, with no scale and shift, or those of each element or each row.
    KnownChain<kCentre, out(kOver)>, KnownChain<kCentre, kOver, out(kTimesPlusRows)>,
    KnownChain<kCentre, kTimes, out(kTimesPlusRows)>, KnownChain<kCentre, kTimes, out(kTimesPlus)>,
    // GELU, as its definition, PyTorch's exporter and the Gelu operator have it.
    KnownChain<keep(kScale), kScale, kErf, kPlus, out(kTimesKept)>,
    KnownChain<kShrink, kErf, kPlus, kTimesRow, out(kTimes)>,
    KnownChain<kScale, kErf, kTimesPlus, out(kTimesRow)>,
    // GELU, SiLU and hard swish after a bias.
    KnownChain<keep(kBias), kOver, kErf, kPlus, kTimesKept, out(kTimes)>,
    KnownChain<keep(kBias), kTimes, kErf, kTimesPlus, out(kTimesKept)>,
    KnownChain<keep(kBias), kSigmoid, out(kTimesKept)>,
    KnownChain<keep(kBias), kTimesPlus, kAtLeast, kAtMost, out(kTimesKept)>>;

}  // namespace forms

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
