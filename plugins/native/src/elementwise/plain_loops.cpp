#include "elementwise/plain_loops.hpp"

#include "elementwise/integer_loops.hpp"

namespace graft::native {
namespace {

template <class Loop>
using ForBaseline = Loop;

}  // namespace

BlockLoop cast_loop(DType from, DType to, const Machine& machine) {
  if (const BlockLoop wide = machine.wide_loops().cast(from, to)) return wide;
  return visit_dtype(from, [&]<class From>(std::type_identity<From>) {
    return visit_dtype(
        to, []<class To>(std::type_identity<To>) -> BlockLoop { return CastLoop<To, From>::run; });
  });
}

BlockLoop integer_loop(Opcode opcode, DType dtype, const Machine& machine) {
  // A bool is a byte that holds 0 or 1, and only negation would leave that range.
  if (dtype == DType::boolean && opcode == Opcode::bit_not) {
    return [](void* result, const void* a, const void* /*b*/, const void* /*c*/, Index count) {
      for (Index i = 0; i < count; ++i) {
        static_cast<std::uint8_t*>(result)[i] = static_cast<const std::uint8_t*>(a)[i] ^ 1U;
      }
    };
  }
  if (dtype == DType::boolean) dtype = DType::u8;
  if (const BlockLoop wide = machine.wide_loops().integer(opcode, dtype)) return wide;
  return visit_dtype(dtype, [&]<class T>(std::type_identity<T>) -> BlockLoop {
    if constexpr (is_integer(dtype_of<T>)) return integer_loop_of<ForBaseline, T>(opcode);
    return nullptr;
  });
}

}  // namespace graft::native
