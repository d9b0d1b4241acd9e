// Softmax and log-softmax down neighbouring columns, which may work in place. A block of rows takes
// its powers against its own largest elements, and is scaled once all blocks' are known.
#pragma once

#include "simd/rows/softmax.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::native::HWY_NAMESPACE {

template <class T, bool kLogarithm>
class ColumnSoftmax {
 public:
  static void begin(const Columns& columns, void* y, const void* x) {
    // As many terms as a lane of a row's block has.
    constexpr Index kSummedRows = kSoftmaxBlock / kMaxLanes;
    ColumnSoftmax self(columns, y, x);
    ColumnNotes& notes = columns.notes[columns.block];
    // A finite start keeps a block that is all masked from making its column NaN.
    self.fill(self.most_, std::numeric_limits<T>::lowest());
    self.template sweep<Pass::peaks>({0, columns.length});
    std::memcpy(notes.most.data(), self.most_, self.size_ * sizeof(T));
    HWY_ALIGN double totals[kSoftmaxColumns];
    const bool is_long = columns.length > kSummedRows;
    if (is_long) std::fill_n(totals, self.size_, 0);
    for (Index first = 0; first < columns.length; first += kSummedRows) {
      self.fill(self.sums_, 0);
      self.template sweep<Pass::powers>(Range{0, columns.length}.piece(first, kSummedRows));
      for (Index i = 0; is_long && i < self.size_; i += kLanes<T>) {
        SumFold<T>::merge_lanes(totals + i, self.sums_ + i);
      }
    }
    if (is_long) std::copy_n(totals, self.size_, self.sums_);
    std::memcpy(notes.sum.data(), self.sums_, self.size_ * sizeof(T));
  }

  static void finish(const Columns& columns, void* y, const void* x) {
    ColumnSoftmax self(columns, y, x);
    for (Index i = 0; i < self.size_; i += kLanes<T>) {
      self.find_norms(i);
    }
    self.template sweep<Pass::results>({0, columns.length});
  }

  static constexpr ColumnsRoutines kRoutines{begin, finish};

 private:
  enum class Pass { peaks, powers, results };

  HWY_INLINE ColumnSoftmax(const Columns& columns, void* y, const void* x)
      : columns_(columns),
        x_(static_cast<const T*>(x)),
        y_(static_cast<T*>(y)),
        size_(round_up(columns.width, kLanes<T>)) {}

  HWY_INLINE void fill(T* statistics, T value) const {
    for (Index i = 0; i < size_; i += kLanes<T>) {
      store(splat(value), statistics + i);
    }
  }

  static HWY_INLINE Vector<T> noted(std::span<const std::byte> notes, Index i) {
    return load(reinterpret_cast<const T*>(notes.data()) + i);
  }

  HWY_INLINE void find_norms(Index i) {
    const std::span<const ColumnNotes> blocks(columns_.notes, columns_.block_count);
    const Vector<T> own = noted(blocks[columns_.block].most, i);
    if (blocks.size() == 1) {
      store(own, most_ + i);
      return store(norm_of<T, kLogarithm>(noted(blocks[0].sum, i)), sums_ + i);
    }
    Vector<T> most = own;
    for (const ColumnNotes& block : blocks) {
      most = Max(most, noted(block.most, i));
    }
    Vector<T> sum = splat<T>(0);
    for (const ColumnNotes& block : blocks) {
      sum = MulAdd(noted(block.sum, i), Elementary<T>::decay(Sub(noted(block.most, i), most)), sum);
    }
    Vector<T> norm = norm_of<T, kLogarithm>(sum);
    if constexpr (!kLogarithm) norm = Mul(norm, Elementary<T>::decay(Sub(own, most)));
    store(most, most_ + i);
    store(norm, sums_ + i);
  }

  /// The last vector of a row steps back, and is read before the one that it overlaps is written.
  template <Pass kPass>
  HWY_INLINE void sweep(Range rows) {
    constexpr bool kWrites = kPass == Pass::results || (kPass == Pass::powers && !kLogarithm);
    constexpr bool kReadsY = kPass == Pass::results && !kLogarithm;
    const Index whole = size_ - kLanes<T>;
    const Index last = columns_.width - kLanes<T>;
    const Index pitch = kReadsY ? columns_.y_pitch : columns_.x_pitch;
    const Index y_pitch = columns_.y_pitch;
    const Index rows_ahead = divide_up(kAheadBytes, columns_.width * sizeof(T));
    for (Index row = rows.first; row < rows.last; ++row) {
      const T* const from = (kReadsY ? y_ : x_) + row * pitch;
      T* const to = y_ + row * y_pitch;
      const Vector<T> tail = step<kPass>(load(from + last), whole);
      for (Index i = 0; i < whole; i += kLanes<T>) {
        __builtin_prefetch(kPass == Pass::peaks || !kWrites ? from + rows_ahead * pitch + i
                                                            : to + rows_ahead * y_pitch + i);
        const Vector<T> value = step<kPass>(load(from + i), i);
        if constexpr (kWrites) store(value, to + i);
      }
      if constexpr (kWrites) store(tail, to + last);
    }
  }

  /// `at` is the place of the vector's statistics.
  template <Pass kPass>
  HWY_INLINE Vector<T> step(Vector<T> value, Index at) {
    if constexpr (kPass == Pass::peaks) {
      store(Max(value, load(most_ + at)), most_ + at);
      return value;
    } else if constexpr (kPass == Pass::powers) {
      const Vector<T> power = Elementary<T>::decay(Sub(value, load(most_ + at)));
      store(Add(power, load(sums_ + at)), sums_ + at);
      return power;
    } else {
      const Vector<T> norm = load(sums_ + at);
      return kLogarithm ? Sub(Sub(value, load(most_ + at)), norm) : Mul(value, norm);
    }
  }

  HWY_ALIGN T most_[kSoftmaxColumns];
  HWY_ALIGN T sums_[kSoftmaxColumns];  ///< Of some rows, and in the end the norms.
  Columns columns_;
  const T* x_;
  T* y_;
  Index size_;  ///< The width in whole vectors.
};

}  // namespace graft::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
