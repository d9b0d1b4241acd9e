#pragma once

#include <graft/abi/problem.h>

#include <graft/types/layout.hpp>

namespace graft {

/// What a capability does with an operand.
enum class Access : std::uint32_t {
  read = GRAFT_READ,
  overwrite = GRAFT_OVERWRITE,
  update = GRAFT_UPDATE,
};

/// All that a backend knows of an operand before the call; graft_operand explains the fields.
struct Operand : Layout {
  /// What fresh tensors promise. Each backend sees at most its own memory's alignment.
  static constexpr std::uint32_t kFullAlignment = 256;

  Access access = Access::read;
  std::uint32_t alignment = kFullAlignment;
  std::uint32_t aliases = 0;
  bool constant = false;

  Operand() = default;
  Operand(const Layout& layout) : Layout(layout) {}

  explicit Operand(const graft_operand& operand)
      : Layout{static_cast<DType>(operand.dtype), Dims(std::span(operand.shape, operand.rank)),
               Dims(std::span(operand.strides, operand.rank))},
        access(static_cast<Access>(operand.access)),
        alignment(operand.alignment),
        aliases(operand.aliases),
        constant((operand.flags & GRAFT_OPERAND_CONSTANT) != 0) {}

  graft_operand to_abi() const {
    graft_operand operand{};
    operand.dtype = static_cast<graft_dtype>(dtype);
    operand.rank = static_cast<std::uint32_t>(rank());
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      operand.shape[axis] = shape[axis];
      operand.strides[axis] = strides[axis];
    }
    operand.access = static_cast<std::uint32_t>(access);
    operand.alignment = alignment;
    operand.aliases = aliases;
    operand.flags = constant ? GRAFT_OPERAND_CONSTANT : 0;
    return operand;
  }

  bool is_written() const { return access != Access::read; }
};

}  // namespace graft
