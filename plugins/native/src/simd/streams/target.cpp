// Compiled once for each instruction set, beside simd/target.cpp, whose table points at this one.
#include "simd/streams/gemv.hpp"
#include "simd/streams/lrn.hpp"
#include "simd/streams/picks.hpp"
#include "simd/streams/scan.hpp"
#include "simd/streams/sorting.hpp"
#include "simd/streams/sweep.hpp"
#include "simd/streams/vectors.hpp"

namespace graft::native::HWY_NAMESPACE {

template <class T>
constexpr FloatStreams kFloatStreams{
    .axpy = axpy<T>,
    .scal = scal<T>,
    .swap = swap_elements<T>,
    .dot = measure<ProductTerm, T>,
    .long_dot = measure<ProductTerm, T, std::min(HWY_MAX_BYTES, 32)>,
    .asum = measure<MagnitudeTerm, T>,
    .squares = measure<SquareTerm, T>,
    .gemv_by_rows = gemv_by_rows<T>,
    .gemv_by_columns = gemv_by_columns<T>,
    .zero = sweep_box<Move::zero, T>,
    .copy = sweep_box<Move::copy, T>,
    .add = sweep_box<Move::add, T>,
    .add_pairs = sweep_box<Move::add_pairs, T>,
    .lrn = lrn_tile<T>,
};

extern constinit const StreamRoutines kStreamRoutines{
    kFloatStreams<float>, kFloatStreams<double>, scan_routines, gather_routine,
    scatter_routine,      sift_routine,          sort_few};

}  // namespace graft::native::HWY_NAMESPACE
