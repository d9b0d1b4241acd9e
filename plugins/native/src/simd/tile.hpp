// The register tile: the one loop in which matrix products and convolutions spend their time.
#pragma once

#include "simd/elementwise.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

/// What a tile's sums do to c.
enum class Finish { replace, add, scale, end };

HWY_INLINE Finish finish_of(const Strip& strip) {
  if (strip.ending != nullptr) return Finish::end;
  if (strip.alpha != 1) return Finish::scale;
  if (strip.beta == 0) return Finish::replace;
  return strip.beta == 1 ? Finish::add : Finish::scale;
}

/// The terms of a strip's ending, to which its own rows and columns apply. Any may be null.
template <class T>
struct Terms {
  const T* row_bias = nullptr;
  const T* column_bias = nullptr;
  const T* residual = nullptr;
  T least = -kInfinity<T>, most = kInfinity<T>;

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
    return {moved(ending.row_bias, strip.first_row), moved(ending.column_bias, 0),
            moved(ending.residual, matrix), static_cast<T>(ending.least),
            static_cast<T>(ending.most)};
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
    const Finish finish = finish_of(strip);
    const T* const residual = kEndsInRegisters ? Terms<T>::of(strip).residual : nullptr;
    const std::byte* ahead = strip.ahead;
    for (Index left = strip.tile_count; left > 0; --left, columns += kColumns) {
      Tile tile(strip, columns);
      if (kForm == Form::outer && strip.prefetches) {
        prefetch(static_cast<const T*>(strip.c), strip, columns);
        if (residual) prefetch(residual, strip, columns);
      }

      if (kFetchesAhead && strip.pace != 0) {
        tile.accumulate_fetching(first, last, ahead, strip.pace);
        ahead += strip.tile_pace;
      } else {
        tile.template accumulate<false>(first, last_whole, 0);
      }
      if constexpr (kForm == Form::dot) {
        tile.template accumulate<true>(last_whole, last, strip.skip);
        tile.store_elements(strip, columns);
      } else {
        tile.store_vectors(strip, columns, finish);
      }
    }
  }

 private:
  using V = Vector<T>;

  /// The other tiles end by way of memory, which spares the time to compile this for each shape.
  static constexpr bool kEndsInRegisters = kIsTuned<T>;

  /// Small tiles have no slot to spare for one more load.
  static constexpr bool kFetchesAhead = kForm == Form::outer && kColumns > 1 && kRows > 2;

  /// Asks for the tile's part of c or its like, which then arrives while the sums are made.
  static HWY_INLINE void prefetch(const T* c, const Strip& strip, const Place* columns) {
    constexpr Index kVectorsPerLine = std::max<Index>(64 / sizeof(V), 1);
    GRAFT_UNROLL
    for (Index i = 0; i < kRows; ++i) {
      GRAFT_UNROLL
      for (Index j = 0; j < kColumns; j += kVectorsPerLine) {
        __builtin_prefetch(c + strip.rows[i].c + columns[j].c);
      }
    }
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
    const auto skipped = FirstN(kFull<T>, skip);
    for (; step != end; ++step) {
      V b[kColumns];
      GRAFT_UNROLL
      for (Index j = 0; j < kColumns; ++j) {
        b[j] = load(b_[j] + step->b);
        if constexpr (kSkips) b[j] = IfThenZeroElse(skipped, b[j]);
      }
      GRAFT_UNROLL
      for (Index i = 0; i < kRows; ++i) {
        V a = kForm == Form::outer ? splat(a_[i][step->a]) : load(a_[i] + step->a);
        if constexpr (kSkips) a = IfThenZeroElse(skipped, a);
        GRAFT_UNROLL
        for (Index j = 0; j < kColumns; ++j) {
          sums_[i][j] = MulAdd(a, b[j], sums_[i][j]);
        }
      }
    }
  }

  HWY_INLINE void accumulate_fetching(const Step* step, const Step* end, const std::byte* ahead,
                                      Index pace) {
    constexpr int kSecondCache = 2;
    for (; step != end; ++step, ahead += pace) {
      __builtin_prefetch(ahead, 0, kSecondCache);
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

  static HWY_INLINE Mask<ScalableTag<T>> lanes_of(const Place& column) {
    return AndNot(FirstN(kFull<T>, column.skip), FirstN(kFull<T>, column.skip + column.count));
  }

  /// The column must be whole, unless the target has masks.
  static HWY_INLINE V load_column(const T* row, const Place& column) {
    if constexpr (kHasMaskedMemory) return MaskedLoad(lanes_of(column), kFull<T>, row + column.c);
    return load(row + column.c);
  }

  /// Adds the tile's part of a matrix that is laid out like c.
  HWY_INLINE void add(const T* matrix, const Strip& strip, const Place* columns) {
    GRAFT_UNROLL
    for (Index i = 0; i < kRows; ++i) {
      GRAFT_UNROLL
      for (Index j = 0; j < kColumns; ++j) {
        sums_[i][j] = Add(sums_[i][j], load_column(matrix + strip.rows[i].c, columns[j]));
      }
    }
  }

  /// Applies the strip's ending.
  HWY_INLINE void end(const Strip& strip, const Place* columns) {
    const auto terms = Terms<T>::of(strip);
    if (strip.beta != 0) add(static_cast<const T*>(strip.c), strip, columns);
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
        GRAFT_UNROLL
        for (auto& row : sums_) {
          row[j] = Add(row[j], load_column(terms.column_bias, columns[j]));
        }
      }
    }
    if (terms.residual) add(terms.residual, strip, columns);
    GRAFT_UNROLL
    for (auto& row : sums_) {
      GRAFT_UNROLL
      for (V& sum : row) {
        sum = terms.clamp(sum);
      }
    }
  }

  HWY_INLINE void store_vectors(const Strip& strip, const Place* columns, Finish finish) {
    Index lanes = 0;
    GRAFT_UNROLL
    for (Index j = 0; j < kColumns; ++j) {
      lanes += columns[j].count;
    }
    const bool is_whole = lanes == kColumns * kLanes<T>;
    if constexpr (kEndsInRegisters) {
      if (finish == Finish::end && (is_whole || kHasMaskedMemory)) {
        end(strip, columns);
        finish = Finish::replace;
      }
    }
    if (is_whole) {
      if (finish == Finish::replace) return store_directly<false, false>(strip, columns);
      if (finish == Finish::add) return store_directly<true, false>(strip, columns);
    } else if constexpr (kHasMaskedMemory) {
      if (finish == Finish::replace) return store_directly<false, true>(strip, columns);
      if (finish == Finish::add) return store_directly<true, true>(strip, columns);
    }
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

  template <bool kAdds, bool kMasks>
  HWY_INLINE void store_directly(const Strip& strip, const Place* columns) const {
    const Place* const rows = strip.rows;
    T* c[kColumns];
    Mask<ScalableTag<T>> used[kColumns];
    GRAFT_UNROLL
    for (Index j = 0; j < kColumns; ++j) {
      const Place column = columns[j];
      c[j] = static_cast<T*>(strip.c) + column.c;
      used[j] = lanes_of(column);
    }
    GRAFT_UNROLL
    for (Index i = 0; i < kRows; ++i) {
      const Index row = rows[i].c;
      GRAFT_UNROLL
      for (Index j = 0; j < kColumns; ++j) {
        V result = sums_[i][j];
        if constexpr (kMasks) {
          if constexpr (kAdds) result = Add(result, MaskedLoad(used[j], kFull<T>, c[j] + row));
          BlendedStore(result, used[j], kFull<T>, c[j] + row);
        } else {
          store(kAdds ? Add(result, load(c[j] + row)) : result, c[j] + row);
        }
      }
    }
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
