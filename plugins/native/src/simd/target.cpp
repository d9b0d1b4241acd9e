// Compiled once for each instruction set. The build names the table in GRAFT_ROUTINES.
#include "simd/copy.hpp"
#include "simd/instructions.hpp"
#include "simd/integer_tile.hpp"
#include "simd/narrow.hpp"
#include "simd/pack.hpp"
#include "simd/pool.hpp"
#include "simd/tile.hpp"

namespace graft::native {
namespace HWY_NAMESPACE {

static_assert(kLanes<float> <= kMaxLanes);

extern const RowRoutines kFloat32Rows, kFloat64Rows;

template <class T>
constexpr FloatRoutines kFloatRoutines{
    .bytes = sizeof(T),
    .lanes = kLanes<T>,
    .masks = kHasMaskedMemory,
    .streams = kIsTuned<T>,
    .instruction = std::is_same_v<T, float> ? float32_instruction : float64_instruction,
    .multiply_add = block_loop<operation::MultiplyAdd, T>,
    .relu = block_loop<operation::Relu, T>,
    .sigmoid_gradient = block_loop<operation::SigmoidGradient, T>,
    .tanh_gradient = block_loop<operation::TanhGradient, T>,
    .relu_gradient = block_loop<operation::ReluGradient, T>,
    .row_loops = std::is_same_v<T, float> ? &kFloat32Rows : &kFloat64Rows,
    .pool = kPoolRoutines<SingleTaps<T>, T>,
    .pool_pairs = kPoolRoutines<PairedTaps<T>, T>,
    .tiles = {kTileFamily<T, Form::outer>, kTileFamily<T, Form::lanewise>,
              kTileFamily<T, Form::dot>},
    .multiply_narrow = narrow_routine<T>(),
    .pack = pack_panels<T>,
};

extern const ImageRoutines kImageRoutines;
extern const StreamRoutines kStreamRoutines;

constexpr Routines kRoutines{kFloatRoutines<float>,
                             kFloatRoutines<double>,
                             {wide_cast, wide_integer_instruction, wide_with_singles, wide_composed,
                              wide_quantise, wide_chain, wide_known_chain},
                             {copy_plane<std::uint8_t>, copy_plane<std::uint16_t>,
                              copy_plane<std::uint32_t>, copy_plane<std::uint64_t>},
                             &kStreamRoutines,
                             &kImageRoutines,
                             integer_routines};

}  // namespace HWY_NAMESPACE

constinit const Routines GRAFT_ROUTINES = HWY_NAMESPACE::kRoutines;

}  // namespace graft::native
