#pragma once

#include "fenced_memory.hpp"
#include "sample.hpp"
#include "variant.hpp"

namespace graft::check {

/// Each byte of an output before the call: all ones is NaN, and the other is no bool.
constexpr std::byte poison_of(DType dtype) {
  return is_float(dtype) ? std::byte{0xff} : std::byte{0xa5};
}

/// The tensors of one call. Each is a view into a larger tensor, so that guard zones and poison
/// reach a device's own memory too.
class Stage {
 public:
  /// `views` have the sample's stored shapes, and their lowest element at offset 0.
  Stage(const Sample& sample, const Variant& variant, std::span<const View> views,
        FencedMemory& memory);

  std::vector<const Tensor*> operands() const;

  /// After the call: a contiguous copy of an output.
  Tensor result(std::size_t operand) const { return regions_[operand].tensor.clone(); }

  /// After the call: the first change to anything but the outputs, in words, or nothing.
  std::string damage() const;

 private:
  /// One whole tensor, and the bytes that it held before the call.
  struct Block {
    DType dtype;
    std::vector<std::byte> before{};
    Tensor tensor{};
  };

  /// An operand's place in a block.
  struct Region {
    std::size_t block;
    View view;
    std::size_t end;  ///< Of the guard zone that follows it, in bytes.
    Tensor tensor{};
  };

  void add_region(const View& view, Placement placement, Access access);
  std::size_t block_for(DType dtype, Placement placement);
  void fill_region(std::size_t operand);
  std::string describe_change(std::size_t block, std::size_t byte) const;

  const Sample* sample_;
  std::vector<Block> blocks_;
  std::vector<Region> regions_;  ///< By operand.
};

/// The role's name, numbered if several operands have it.
std::string operand_name(std::span<const Role> roles, std::size_t operand);

}  // namespace graft::check
