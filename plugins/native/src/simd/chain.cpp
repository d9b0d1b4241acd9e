// Runs a chain of links on as many vectors as the registers hold. Compiled once for each
// instruction set.
#include "simd/chain_routines.hpp"
#include "simd/elementwise.hpp"
#include "simd/instructions.hpp"
#include "simd/known_chains.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {
namespace {

/// `kVectors` consecutive vectors of one row. A ragged stretch ends with the row, somewhere in its
/// second half.
template <class T, Index kVectors, bool kIsRagged>
class Stretch {
 public:
  /// The fewest elements that it takes.
  static constexpr Index kLeast = kIsRagged ? kVectors / 2 * kLanes<T> + 1 : kVectors * kLanes<T>;

  /// Covers as much of the row from `column` on as such stretches can, and returns the end.
  static HWY_NOINLINE Index cover(const ChainJob& job, Index column) {
    const auto [first, end, addresses, width] = job;
    Stretch stretch(addresses);
    for (; width - column >= kLeast; column += kVectors * kLanes<T>) {
      stretch.offset_ = column * sizeof(T);
      stretch.count_ = width - column;
      for (const Link* link = first; link != end; ++link) {
        if (link->loads) stretch.load_held(*link, link->held);
        stretch.pin();
        stretch.compute(*link);
        stretch.pin();
        if (link->use != Link::Use::none) stretch.use_held(*link);
      }
    }
    return column;
  }

 private:
  HWY_INLINE explicit Stretch(std::byte* const* addresses) : addresses_(addresses) {
    GRAFT_UNROLL
    for (Vector<T>& vector : held_) {
      vector = splat<T>(0);
    }
  }

  /// GCC would otherwise give AVX2's few registers to constants, and keep these vectors in memory.
  HWY_INLINE void pin() {
    if constexpr (HWY_TARGET != HWY_AVX2) return;
    GRAFT_UNROLL
    for (Vector<T>& vector : held_) {
      vector = in_register(vector);
    }
  }

  template <class Element = T>
  HWY_INLINE Element* at(const Link::Address& address) const {
    return reinterpret_cast<Element*>(addresses_[address.entry] + (offset_ & address.offset_mask));
  }

  static HWY_INLINE bool is_single(const Link& link, int argument) {
    return ((link.singles >> argument) & 1) != 0;
  }

  static HWY_INLINE bool is_whole(Index i) { return !kIsRagged || i < kVectors / 2; }

  /// The lanes of vector `i` that lie in the row.
  HWY_INLINE auto mask_of(Index i) const {
    return FirstN(kFull<T>, std::max<Index>(count_ - i * kLanes<T>, 0));
  }

  template <bool kIsSingle>
  HWY_INLINE Vector<T> vector_of(const T* argument, Index i) const {
    if (kIsSingle || is_whole(i))
      return load_argument<kIsSingle>(argument, i * kLanes<T>, kLanes<T>);
    if constexpr (kHasMaskedMemory)
      return MaskedLoad(mask_of(i), kFull<T>, argument + i * kLanes<T>);
    return load_first(argument, count_);
  }

  template <bool kIsSingle>
  HWY_INLINE void load_held(const T* source) {
    GRAFT_UNROLL
    for (Index i = 0; i < kVectors; ++i) {
      held_[i] = vector_of<kIsSingle>(source, i);
    }
  }

  HWY_INLINE void load_held(const Link& link, int argument) {
    const T* const source = at(link.arguments[argument]);
    is_single(link, argument) ? load_held<true>(source) : load_held<false>(source);
  }

  HWY_INLINE void store_held(const Link::Address& address) const {
    T* const target = at(address);
    GRAFT_UNROLL
    for (Index i = 0; i < kVectors; ++i) {
      if (is_whole(i)) {
        store(held_[i], target + i * kLanes<T>);
      } else if constexpr (kHasMaskedMemory) {
        BlendedStore(held_[i], mask_of(i), kFull<T>, target + i * kLanes<T>);
      } else {
        store_first(held_[i], target, count_);
      }
    }
  }

  /// `p` and `q` are the arguments that are not held, in order.
  template <class Operation, int kHeld = 0, bool kIsSingleP = false, bool kIsSingleQ = false>
  HWY_INLINE void apply(const T* p = nullptr, const T* q = nullptr) {
    GRAFT_UNROLL
    for (Index i = 0; i < kVectors; ++i) {
      const Vector<T> own = held_[i];
      const Vector<T> first = Operation::kArity > 1 ? vector_of<kIsSingleP>(p, i) : own;
      const Vector<T> second = Operation::kArity > 2 ? vector_of<kIsSingleQ>(q, i) : own;
      if constexpr (kHeld == 0) held_[i] = Operation::apply(own, first, second);
      if constexpr (kHeld == 1) held_[i] = Operation::apply(first, own, second);
      if constexpr (kHeld == 2) held_[i] = Operation::apply(first, second, own);
    }
  }

  template <class Operation, int kHeld>
  HWY_INLINE void apply_binary(const Link& link) {
    const T* const other = at(link.arguments[1 - kHeld]);
    if (is_single(link, 1 - kHeld)) return apply<Operation, kHeld, true>(other);
    apply<Operation, kHeld>(other);
  }

  template <class Operation>
  HWY_INLINE void apply_either_way(const Link& link) {
    link.held == 0 ? apply_binary<Operation, 0>(link) : apply_binary<Operation, 1>(link);
  }

  template <int kHeld, int kP, int kQ>
  HWY_INLINE void multiply_add(const Link& link) {
    using operation::MultiplyAdd;
    const T* const p = at(link.arguments[kP]);
    const T* const q = at(link.arguments[kQ]);
    if (is_single(link, kP)) {
      if (is_single(link, kQ)) return apply<MultiplyAdd, kHeld, true, true>(p, q);
      return apply<MultiplyAdd, kHeld, true, false>(p, q);
    }
    if (is_single(link, kQ)) return apply<MultiplyAdd, kHeld, false, true>(p, q);
    apply<MultiplyAdd, kHeld>(p, q);
  }

  HWY_INLINE void choose(const Link& link) {
    const int chosen = *at<const bool>(link.arguments[0]) ? 1 : 2;
    if (chosen != link.held) load_held(link, chosen);
  }

  HWY_INLINE void use_held(const Link& link) const {
    if (link.use == Link::Use::store) return store_held(link.result);
    const Vector<T> sum = link.use == Link::Use::sum ? sum_of<false>() : sum_of<true>();
    T* const sums = at(link.result);
    store(offset_ == 0 ? sum : Add(sum, load(sums)), sums);
  }

  HWY_INLINE Vector<T> term(Index i) const {
    return is_whole(i) ? held_[i] : IfThenElseZero(mask_of(i), held_[i]);
  }

  template <bool kSquares, Index kFirst = 0, Index kCount = kVectors>
  HWY_INLINE Vector<T> sum_of() const {
    if constexpr (kCount == 1) {
      return kSquares ? Mul(term(kFirst), term(kFirst)) : term(kFirst);
    } else if constexpr (kCount == 2 && kSquares) {
      return MulAdd(term(kFirst), term(kFirst), sum_of<true, kFirst + 1, 1>());
    } else {
      constexpr Index kHalf = kCount / 2;
      return Add(sum_of<kSquares, kFirst, kHalf>(), sum_of<kSquares, kFirst + kHalf, kHalf>());
    }
  }

  HWY_INLINE void compute(const Link& link) {
    using Kind = Link::Kind;
    // clang-format off
    switch (link.kind) {
      case Kind::negate: return apply<operation::Negate>();
      case Kind::abs: return apply<operation::Magnitude>();
      case Kind::square: return apply<operation::Square>();
      case Kind::floor: return apply<operation::RoundDown>();
      case Kind::round: return apply<operation::Nearest>();
      case Kind::sqrt: return apply<operation::SquareRoot>();
      case Kind::exp: return apply<operation::Exp>();
      case Kind::log: return apply<operation::Log>();
      case Kind::tanh: return apply<operation::Tanh>();
      case Kind::sigmoid: return apply<operation::Sigmoid>();
      case Kind::erf: return apply<operation::ErrorFunction>();
      case Kind::add: return apply_binary<operation::Sum, 0>(link);
      case Kind::multiply: return apply_binary<operation::Product, 0>(link);
      case Kind::subtract: return apply_either_way<operation::Difference>(link);
      case Kind::divide: return apply_either_way<operation::Quotient>(link);
      case Kind::minimum: return apply_either_way<operation::Minimum>(link);
      case Kind::maximum: return apply_either_way<operation::Maximum>(link);
      case Kind::multiply_add:
        return link.held == 0 ? multiply_add<0, 1, 2>(link) : multiply_add<2, 0, 1>(link);
      case Kind::choose: return choose(link);
    }
    // clang-format on
  }

  Vector<T> held_[kVectors];
  std::byte* const* addresses_;
  std::uint32_t offset_ = 0;  ///< In bytes.
  Index count_ = 0;           ///< From here to the end of the row.
};

/// Each stretch pays for the jumps to all links. With masks, one covers what whole ones leave of a
/// row. Without, that takes one of each size, down to part of a single vector.
template <class T, Index kVectors>
HWY_INLINE void cover_rest(const ChainJob& job, Index column) {
  using Part = Stretch<T, kVectors, kHasMaskedMemory || kVectors == 1>;
  if (job.width - column >= Part::kLeast) column = Part::cover(job, column);
  if constexpr (kVectors > 1) cover_rest<T, kVectors / 2>(job, column);
}

template <class T>
void run_chain(const ChainJob& job) {
  const Index column = Stretch<T, kChainVectors, false>::cover(job, 0);
  cover_rest<T, kHasMaskedMemory ? kChainVectors : kChainVectors / 2>(job, column);
}

template <class T>
ChainRoutine chain_if_tuned() {
  if constexpr (kIsTuned<float>) return run_chain<T>;
  return nullptr;
}

template <class Chains>
ChainRoutine known_if_tuned(std::span<const LinkForm> forms) {
  if constexpr (kIsTuned<float>) return Chains::find(forms);
  return nullptr;
}

}  // namespace

ChainRoutine wide_known_chain(std::span<const LinkForm> forms) {
  return known_if_tuned<forms::Known>(forms);
}

ChainRoutine wide_chain(DType dtype) {
  return dtype == DType::f32 ? chain_if_tuned<float>() : chain_if_tuned<double>();
}

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
