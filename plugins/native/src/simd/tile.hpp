// The register tile: the one loop in which matrix products and convolutions spend their time.
#pragma once

#include "simd/addresses.hpp"
#include "simd/elementwise.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

/// The terms of a strip's ending, to which its own rows and columns apply. Any may be null.
template <class T>
struct Terms {
  const T* row_bias = nullptr;
  const T* column_bias = nullptr;
  const T* residual = nullptr;
  T least = -kInfinity<T>, most = kInfinity<T>;
  bool clamps = false;

  HWY_INLINE Vector<T> clamp(Vector<T> x) const {
    return at_most(splat(most), at_least(splat(least), x));
  }

  static HWY_INLINE Terms of(const Strip& strip) {
    if (strip.ending == nullptr) return {};
    const Ending& ending = *strip.ending;
    const auto moved = [](const void* term, Index by) {
      return term == nullptr ? nullptr : static_cast<const T*>(term) + by;
    };
    const Index matrix = static_cast<const T*>(strip.c) - static_cast<const T*>(ending.c);
    return {moved(ending.row_bias, strip.first_row),
            moved(ending.column_bias, 0),
            moved(ending.residual, matrix),
            static_cast<T>(ending.least),
            static_cast<T>(ending.most),
            ending.least != -Ending::kUnbounded || ending.most != Ending::kUnbounded};
  }
};

/// Stores any tile of vectors, spilled row by row to `sums` and followed by one spare vector.
template <class T>
HWY_NOINLINE void store_spilled(const Strip& strip, const Place* columns, const T* sums,
                                Index row_count, Index column_count) {
  const Vector<T> alpha = splat(static_cast<T>(strip.alpha));
  const Vector<T> beta = splat(static_cast<T>(strip.beta));
  const bool reads_c = strip.beta != 0;
  const auto terms = Terms<T>::of(strip);
  for (Index j = 0; j < column_count; ++j) {
    const Place column = columns[j];
    const Index first = column.c + column.skip;
    T* const c = static_cast<T*>(strip.c) + first;
    for (Index i = 0; i < row_count; ++i) {
      T* const target = c + strip.rows[i].c;
      Vector<T> result = Mul(alpha, load(sums + (i * column_count + j) * kLanes<T> + column.skip));
      if (reads_c) result = MulAdd(beta, load_first(target, column.count), result);
      if (terms.row_bias) result = Add(result, splat(terms.row_bias[i]));
      if (terms.column_bias)
        result = Add(result, load_first(terms.column_bias + first, column.count));
      if (terms.residual) {
        result = Add(result, load_first(terms.residual + first + strip.rows[i].c, column.count));
      }
      store_first(terms.clamp(result), target, column.count);
    }
  }
}

/// A vector's place in each row of c and its like. Without masks, it must be whole.
template <class T, bool kMasks>
class Column {
 public:
  // NOLINTNEXTLINE(modernize-use-equals-default): a defaulted one would lack NEON's target options.
  HWY_INLINE Column() {}

  HWY_INLINE void set(const Place& place) {
    offset_ = place.c;
    if constexpr (kMasks) {
      const std::uint64_t bits = ((1U << place.count) - 1) << place.skip;
      used_ = LoadMaskBits(kFull<T>, reinterpret_cast<const std::uint8_t*>(&bits));
    }
  }

  HWY_INLINE Vector<T> read(const T* row) const {
    if constexpr (kMasks) return MaskedLoad(used_, kFull<T>, row + offset_);
    return load(row + offset_);
  }

  HWY_INLINE void write(Vector<T> vector, T* row) const {
    if constexpr (kMasks) {
      BlendedStore(vector, used_, kFull<T>, row + offset_);
    } else {
      store(vector, row + offset_);
    }
  }

 private:
  Index offset_;
  Mask<ScalableTag<T>> used_;
};

template <class T, Form kForm, Index kRows, Index kColumns>
class Tile {
 public:
  /// Sums, a vector of b for each column and one of a must all stay in vector registers, and
  /// the address of each row and column in one of the 11 others that the loop leaves free.
  static constexpr bool kFits = kRows * kColumns + kColumns + 1 <= kRegisters &&
                                kRows + kColumns <= 11 &&
                                (kForm != Form::lanewise || kColumns == 1) &&
                                (kForm != Form::dot || kRows <= kRegisters / 8 + 2);

  static void run(const Strip& strip) {
    const Place* columns = strip.columns;
    const Step* const first = strip.steps;
    const Step* const last = first + strip.step_count;
    const Step* const last_whole = kForm == Form::dot ? first + strip.whole_steps : last;
    const auto terms = kEndsInRegisters ? Terms<T>::of(strip) : Terms<T>{};
    const bool adds = strip.beta != 0;
    const bool spills = strip.alpha != 1 || (adds && strip.beta != 1) ||
                        (!kEndsInRegisters && strip.ending != nullptr);
    for (Index number = 0; number < strip.tile_count; ++number, columns += kColumns) {
      if constexpr (kForm == Form::outer) prefetch_results(strip, columns, adds, terms.residual);
      Tile tile(strip, columns);
      if (kMayStream && strip.stream_lead != 0) {
        tile.accumulate_streaming(first, last, strip.stream_lead);
      } else if constexpr (kIsWide) {
        tile.accumulate_wide(strip, number);
      } else {
        tile.template accumulate<false>(first, last_whole, 0);
      }
      if constexpr (kForm == Form::dot) {
        tile.template accumulate<true>(last_whole, last, strip.skip);
        tile.store_elements(strip, columns);
      } else if (!spills && are_whole(columns)) {
        tile.template store_vectors<false>(strip, columns, terms, adds);
      } else if (!spills && kHasMaskedMemory) {
        tile.template store_vectors<kHasMaskedMemory>(strip, columns, terms, adds);
      } else {
        tile.spill(strip, columns);
      }
    }
  }

 private:
  using V = Vector<T>;
  static constexpr Index kVectorsPerLine = std::max<Index>(64 / sizeof(V), 1);

  /// The other tiles end by way of memory, which spares the time to compile this for each shape.
  static constexpr bool kEndsInRegisters = kIsTuned<T>;

  static constexpr bool kIsWide = kForm == Form::outer && is_wide_tile(kRows, kColumns);
  static constexpr bool kMayStream = kIsTuned<T> && kForm == Form::outer && kColumns > 1;

  /// Asks for the tile's part of c or its like, which then arrives while the sums are made.
  template <bool kToWrite = false>
  static HWY_INLINE void prefetch(const T* c, const Strip& strip, const Place* columns) {
    GRAFT_UNROLL
    for (Index i = 0; i < kRows; ++i) {
      const T* const row = opaque(c + strip.rows[i].c);
      GRAFT_UNROLL
      for (Index j = 0; j < kColumns; j += kVectorsPerLine) {
        __builtin_prefetch(row + columns[j].c, kToWrite ? 1 : 0);
      }
    }
  }

  static HWY_INLINE void prefetch_results(const Strip& strip, const Place* columns, bool adds,
                                          const T* residual) {
    const T* const c = static_cast<const T*>(strip.c);
    if (strip.prefetches && adds) prefetch(c, strip, columns);
    if (strip.prefetches && residual) prefetch(residual, strip, columns);
    if (strip.c_lead != 0) prefetch<true>(c + strip.c_lead, strip, columns);
  }

  HWY_INLINE Tile(const Strip& strip, const Place* columns) {
    GRAFT_UNROLL
    for (Index j = 0; j < kColumns; ++j) {
      b_[j] = static_cast<const T*>(strip.b) + columns[j].b;
    }
    const T* const a = static_cast<const T*>(strip.a) + columns->a;
    GRAFT_UNROLL
    for (Index i = 0; i < kRows; ++i) {
      a_[i] = a + strip.rows[i].a;
      GRAFT_UNROLL
      for (V& sum : sums_[i]) {
        sum = splat<T>(0);
      }
    }
  }

  /// Skipped lanes are zeroed in both factors, as zero times infinity would be NaN.
  template <bool kSkips>
  HWY_INLINE void accumulate(const Step* step, const Step* end, Index skip) {
    const auto used = Not(FirstN(kFull<T>, skip));
    const auto read = [&](const T* source) HWY_ATTR {
      if constexpr (!kSkips) return load(source);
      if constexpr (kHasMaskedMemory) return MaskedLoad(used, kFull<T>, source);
      return IfThenElseZero(used, load(source));
    };
    for (; step != end; ++step) {
      V b[kColumns];
      GRAFT_UNROLL
      for (Index j = 0; j < kColumns; ++j) {
        b[j] = read(b_[j] + step->b);
      }
      GRAFT_UNROLL
      for (Index i = 0; i < kRows; ++i) {
        multiply_row(i, kForm == Form::outer ? splat(a_[i][step->a]) : read(a_[i] + step->a), b);
      }
    }
  }

  /// For the tile with this number in its strip.
  HWY_INLINE void accumulate_wide(const Strip& strip, Index number) {
    constexpr Index kLinesOfB = kColumns * sizeof(V) / 64;
    const Step* const first = strip.steps;
    const Step* const last = first + strip.step_count;
    const std::byte* const ahead = strip.ahead + number * strip.tile_pace;
    if (number < strip.unpacked.tile_count) {
      const T* const source = static_cast<const T*>(strip.unpacked.first);
      accumulate_packing(first, last, source + number * kColumns * kLanes<T>, strip.unpacked.step);
    } else if (strip.pace == 0) {
      accumulate<false>(first, last, 0);
    } else if (kIsTuned<T> && kLinesOfB > 1 && strip.fetches_in_bulk) {
      accumulate_fetching<kLinesOfB>(first, last, ahead, strip.pace);
    } else {
      accumulate_fetching<1>(first, last, ahead, strip.pace);
    }
  }

  HWY_INLINE void accumulate_packing(const Step* step, const Step* end, const T* source,
                                     Index source_step) {
    for (T* packed = const_cast<T*>(b_[0]); step != end; ++step, source += source_step) {
      V b[kColumns];
      GRAFT_UNROLL
      for (Index j = 0; j < kColumns; ++j, packed += kLanes<T>) {
        b[j] = load_once(source + j * kLanes<T>);
        store(b[j], packed);
      }
      GRAFT_UNROLL
      for (Index i = 0; i < kRows; ++i) {
        multiply_row(i, splat(a_[i][step->a]), b);
      }
    }
  }

  HWY_INLINE void multiply_row(Index i, V a, const V* b) {
    GRAFT_UNROLL
    for (Index j = 0; j < kColumns; ++j) {
      sums_[i][j] = MulAdd(a, b[j], sums_[i][j]);
    }
  }

  template <Index kLines>
  HWY_INLINE void accumulate_fetching(const Step* step, const Step* end, const std::byte* ahead,
                                      Index pace) {
    constexpr int kSecondCache = 2;
    for (; step != end; ++step, ahead += pace) {
      GRAFT_UNROLL
      for (Index line = 0; line < kLines; ++line) {
        __builtin_prefetch(ahead + line * 64, 0, kSecondCache);
      }
      accumulate<false>(step, step + 1, 0);
    }
  }

  HWY_INLINE void accumulate_streaming(const Step* step, const Step* end, Index lead) {
    for (; step != end; ++step) {
      const Index ahead = opaque(step->b + lead);
      GRAFT_UNROLL
      for (Index j = 0; j < kColumns; j += kVectorsPerLine) {
        __builtin_prefetch(b_[j] + ahead);
      }
      accumulate<false>(step, step + 1, 0);
    }
  }

  HWY_INLINE void store_elements(const Strip& strip, const Place* columns) const {
    const auto alpha = static_cast<T>(strip.alpha);
    const auto beta = static_cast<T>(strip.beta);
    GRAFT_UNROLL
    for (Index i = 0; i < kRows; ++i) {
      GRAFT_UNROLL
      for (Index j = 0; j < kColumns; ++j) {
        T& c = static_cast<T*>(strip.c)[strip.rows[i].c + columns[j].c];
        const T product = alpha * fold_lanes<operation::Sum>(kFull<T>, sums_[i][j]);
        c = beta == 0 ? product : beta * c + product;
      }
    }
  }

  static HWY_INLINE bool are_whole(const Place* columns) {
    std::int32_t lanes = 0;
    GRAFT_UNROLL
    for (Index j = 0; j < kColumns; ++j) {
      lanes += columns[j].count;
    }
    return lanes == kColumns * kLanes<T>;
  }

  /// Adds the tile's part of a matrix that is laid out like c.
  template <class Columns>
  HWY_INLINE void add(const T* matrix, const Place* rows, const Columns& columns) {
    GRAFT_UNROLL
    for (Index i = 0; i < kRows; ++i) {
      const T* const row = opaque(matrix + rows[i].c);
      GRAFT_UNROLL
      for (Index j = 0; j < kColumns; ++j) {
        sums_[i][j] = Add(sums_[i][j], columns[j].read(row));
      }
    }
  }

  template <class Columns>
  HWY_INLINE void end(const Terms<T>& terms, const Place* rows, const Columns& columns) {
    if (terms.row_bias) {
      GRAFT_UNROLL
      for (Index i = 0; i < kRows; ++i) {
        GRAFT_UNROLL
        for (V& sum : sums_[i]) {
          sum = Add(sum, splat(terms.row_bias[i]));
        }
      }
    }
    if (terms.column_bias) {
      GRAFT_UNROLL
      for (Index j = 0; j < kColumns; ++j) {
        const V bias = columns[j].read(terms.column_bias);
        GRAFT_UNROLL
        for (auto& row : sums_) {
          row[j] = Add(row[j], bias);
        }
      }
    }
    if (terms.residual) add(terms.residual, rows, columns);
    if (!terms.clamps) return;
    GRAFT_UNROLL
    for (auto& row : sums_) {
      GRAFT_UNROLL
      for (V& sum : row) {
        sum = terms.clamp(sum);
      }
    }
  }

  template <bool kMasks>
  HWY_INLINE void store_vectors(const Strip& strip, const Place* places, const Terms<T>& terms,
                                bool adds) {
    const Place* const rows = strip.rows;
    T* const c = static_cast<T*>(strip.c);
    Column<T, kMasks> columns[kColumns];
    GRAFT_UNROLL
    for (Index j = 0; j < kColumns; ++j) {
      columns[j].set(places[j]);
    }
    if (kEndsInRegisters && strip.ending != nullptr) {
      if (adds) add(c, rows, columns);
      end(terms, rows, columns);
    } else if (adds) {
      return write<true>(c, rows, columns);
    }
    write<false>(c, rows, columns);
  }

  template <bool kAdds, class Columns>
  HWY_INLINE void write(T* c, const Place* rows, const Columns& columns) const {
    GRAFT_UNROLL
    for (Index i = 0; i < kRows; ++i) {
      T* const row = opaque(c + rows[i].c);
      GRAFT_UNROLL
      for (Index j = 0; j < kColumns; ++j) {
        columns[j].write(kAdds ? Add(sums_[i][j], columns[j].read(row)) : sums_[i][j], row);
      }
    }
  }

  HWY_INLINE void spill(const Strip& strip, const Place* columns) const {
    T spilled[(kRows * kColumns + 1) * kLanes<T>];
    GRAFT_UNROLL
    for (Index i = 0; i < kRows; ++i) {
      GRAFT_UNROLL
      for (Index j = 0; j < kColumns; ++j) {
        store(sums_[i][j], spilled + (i * kColumns + j) * kLanes<T>);
      }
    }
    store(splat<T>(0), spilled + kRows * kColumns * kLanes<T>);
    store_spilled(strip, columns, spilled, kRows, kColumns);
  }

  const T* a_[kRows];
  const T* b_[kColumns];
  V sums_[kRows][kColumns];
};

template <class AnyTile>
constexpr StripRoutine routine_if_fits() {
  if constexpr (AnyTile::kFits) return AnyTile::run;
  return nullptr;
}

template <class T, Form kForm, Index... kShapes>
constexpr TileFamily tile_family(std::integer_sequence<Index, kShapes...> /*shapes*/) {
  TileFamily family{};
  ((family[kShapes / kMaxTileRows][kShapes % kMaxTileRows] =
        routine_if_fits<Tile<T, kForm, kShapes % kMaxTileRows + 1, kShapes / kMaxTileRows + 1>>()),
   ...);
  return family;
}

template <class T, Form kForm>
inline constexpr TileFamily kTileFamily =
    // NOLINTNEXTLINE(modernize-avoid-c-style-cast): it takes the substituted kForm for a cast.
    tile_family<T, kForm>(std::make_integer_sequence<Index, kMaxTileRows * kMaxTileColumns>());

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
