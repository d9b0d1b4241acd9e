#include "stage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace graft::check {
namespace {

// Wider than a tile's row, and a multiple of the full alignment.
constexpr std::size_t kGuardBytes = 2048;

// Around an input, NaN spoils any result that depends on it. Around an output it would hide a stray
// `+=`, so there the pattern is a modest number: 0.0115 in float32.
constexpr std::byte kInputGuard{0xff};
constexpr std::byte kOutputGuard{0x3c};

std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

/// Calls `function(start, length)`, in bytes, for each run of a view's elements in row-major order.
template <class Function>
void for_each_run(const View& view, const Function& function) {
  const std::size_t element = size_of(view.dtype);
  if (view.contiguous()) {
    function(view.offset * element, view.size() * element);
    return;
  }
  for_each_offset(
      view, [&](std::int64_t offset) { function((view.offset + offset) * element, element); });
}

}  // namespace

std::string operand_name(std::span<const Role> roles, std::size_t operand) {
  const std::string_view name = roles[operand].name;
  if (std::ranges::count(roles, name, &Role::name) == 1) return std::string(name);
  return fmt::format("{}{}", name, std::ranges::count(roles.first(operand), name, &Role::name));
}

Stage::Stage(const Sample& sample, const Variant& variant, std::span<const View> views,
             FencedMemory& memory)
    : sample_(&sample) {
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (variant.in_place && i + 1 == views.size()) {
      regions_.push_back(regions_[*variant.in_place]);
    } else {
      add_region(views[i], variant.placement,
                 variant.in_place == i ? Access::update : sample.trial->roles[i].access);
      fill_region(i);
    }
  }
  for (Block& block : blocks_) {
    block.tensor =
        memory.copy(block.dtype, block.before,
                    variant.placement == Placement::page_end ? FencedMemory::Touching::end
                                                             : FencedMemory::Touching::start);
  }
  for (std::size_t i = 0; i < regions_.size(); ++i) {
    Region& region = regions_[i];
    const Tensor& whole = blocks_[region.block].tensor;
    if ((variant.constant >> i & 1) != 0 && sample.trial->only_reads(i)) whole.freeze();
    region.tensor = whole.view(region.view).broadcast_to(sample.trial->operands[i].shape);
  }
}

std::size_t Stage::block_for(DType dtype, Placement placement) {
  if (placement == Placement::one_buffer) {
    const auto found = std::ranges::find(blocks_, dtype, &Block::dtype);
    if (found != blocks_.end()) return found - blocks_.begin();
  }
  blocks_.push_back({dtype});
  return blocks_.size() - 1;
}

void Stage::add_region(const View& view, Placement placement, Access access) {
  const std::size_t element = size_of(view.dtype);
  const std::size_t block = block_for(view.dtype, placement);
  std::vector<std::byte>& bytes = blocks_[block].before;
  std::size_t start = bytes.size() + (placement == Placement::page_start ? 0 : kGuardBytes);
  if (placement == Placement::offset) start += element;
  std::size_t end = start + view.bounds().second * element;
  if (placement != Placement::page_end) end = round_up(end, kGuardBytes) + kGuardBytes;
  bytes.resize(end, access == Access::read ? kInputGuard : kOutputGuard);
  regions_.push_back({block, view, end});
  regions_.back().view.offset += static_cast<std::int64_t>(start / element);
}

void Stage::fill_region(std::size_t operand) {
  const Region& region = regions_[operand];
  std::byte* block = blocks_[region.block].before.data();
  if (sample_->trial->roles[operand].access == Access::overwrite) {
    for_each_run(region.view, [&](std::size_t start, std::size_t length) {
      std::fill_n(block + start, length, poison_of(region.view.dtype));
    });
    return;
  }
  const std::byte* source = sample_->stored[operand].read_bytes().data();
  for_each_run(region.view, [&](std::size_t start, std::size_t length) {
    std::memcpy(block + start, source, length);
    source += length;
  });
}

std::vector<const Tensor*> Stage::operands() const {
  std::vector<const Tensor*> list;
  list.reserve(regions_.size());
  for (const Region& region : regions_) {
    list.push_back(&region.tensor);
  }
  return list;
}

std::string Stage::damage() const {
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    const std::span<const std::byte> after = blocks_[block].tensor.read_bytes();
    std::vector<std::byte> expected = blocks_[block].before;
    for (std::size_t i = 0; i < regions_.size(); ++i) {
      if (regions_[i].block != block || sample_->trial->only_reads(i)) continue;
      for_each_run(regions_[i].view, [&](std::size_t start, std::size_t length) {
        std::memcpy(&expected[start], &after[start], length);
      });
    }
    if (std::memcmp(expected.data(), after.data(), after.size()) == 0) continue;
    return describe_change(block, std::ranges::mismatch(expected, after).in1 - expected.begin());
  }
  return {};
}

std::string Stage::describe_change(std::size_t block, std::size_t byte) const {
  const auto region = std::ranges::find_if(
      regions_, [&](const Region& each) { return each.block == block && byte < each.end; });
  const std::string name = operand_name(sample_->trial->roles, region - regions_.begin());
  const auto offset = static_cast<std::int64_t>(byte / size_of(region->view.dtype));
  bool is_element = false;
  for_each_run(region->view, [&](std::size_t start, std::size_t length) {
    is_element = is_element || (byte >= start && byte < start + length);
  });
  return fmt::format("{} {}, at offset {} from its first element",
                     is_element ? "it changed the input" : "it wrote outside", name,
                     offset - region->view.offset);
}

}  // namespace graft::check
