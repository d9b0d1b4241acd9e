// Compiled once for each instruction set, beside simd/target.cpp, whose table points at these.
#include "simd/rows/best.hpp"
#include "simd/rows/column_softmax.hpp"

namespace graft::native::HWY_NAMESPACE {

template <class T>
constexpr RowRoutines kRowRoutines{
    .sum = kFoldRoutines<SumFold<T>, T>,
    .min = kFoldRoutines<MinFold<T>, T>,
    .max = kFoldRoutines<MaxFold<T>, T>,
    .argmin = kBestRoutines<MinFold<T>, T>,
    .argmax = kBestRoutines<MaxFold<T>, T>,
    .softmax = softmax_row<T, false>,
    .log_softmax = softmax_row<T, true>,
    .softmax_gradient = softmax_gradient_row<T, false>,
    .log_softmax_gradient = softmax_gradient_row<T, true>,
    .softmax_columns = ColumnSoftmax<T, false>::kRoutines,
    .log_softmax_columns = ColumnSoftmax<T, true>::kRoutines,
};

extern constinit const RowRoutines kFloat32Rows = kRowRoutines<float>;
extern constinit const RowRoutines kFloat64Rows = kRowRoutines<double>;

}  // namespace graft::native::HWY_NAMESPACE
