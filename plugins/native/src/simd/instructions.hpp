// What instructions.cpp and chain.cpp add to an instruction set's table of routines.
#pragma once

#include "simd/lanes.hpp"

namespace graft::native::HWY_NAMESPACE {

BlockLoop float32_instruction(Opcode opcode);
BlockLoop float64_instruction(Opcode opcode);
BlockLoop wide_cast(DType from, DType to);
BlockLoop wide_with_singles(BlockLoop loop, unsigned singles);
BlockLoop wide_composed(Opcode function, BlockLoop inner);
BlockLoop wide_quantise(DType to);
ChainRoutine wide_chain(DType dtype);
ChainRoutine wide_known_chain(std::span<const LinkForm> forms);
BlockLoop wide_integer_instruction(Opcode opcode, DType dtype);

}  // namespace graft::native::HWY_NAMESPACE
