#include "streams/restaging.hpp"

namespace graft::native {
namespace {

std::vector<Layout> dense_layouts(const std::vector<Operand>& operands, const Axes& order) {
  std::vector<Layout> layouts;
  layouts.reserve(operands.size());
  for (const Operand& operand : operands) {
    layouts.push_back(Layout::dense(operand.dtype, operand.shape, order));
  }
  return layouts;
}

bool lie_alike(const Layout& a, const Layout& b) {
  for (std::size_t axis = 0; axis < a.rank(); ++axis) {
    if (a.shape[axis] != 1 && a.strides[axis] != b.strides[axis]) return false;
  }
  return a.dtype == b.dtype;
}

/// Threads share it in the order of operand `leader`.
MapKernel conversion(const Layout& from, const Layout& to, std::size_t leader,
                     const Machine& machine) {
  MapBuilder builder;
  const MapValue value = builder.input(from.dtype);
  builder.output(from.dtype == to.dtype ? value : builder.cast(value, to.dtype));
  const std::array<Operand, 2> operands{from, to};
  const Expression expression(builder.program(), operands, machine);
  return {expression, operands, {leader, box_elements(expression, machine)}, machine};
}

}  // namespace

Restaging::Restaging(const std::vector<Operand>& operands, const std::vector<Layout>& wanted,
                     const Machine& machine)
    : offsets_(operands.size()) {
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Operand& operand = operands[i];
    if (lie_alike(operand, wanted[i])) continue;
    const Index offset = layout_.reserve(wanted[i].size() * bytes_of(wanted[i].dtype));
    offsets_[i] = offset;
    const auto add = [&](std::vector<Copy>& copies, const Layout& from, const Layout& to) {
      // The copy leads, so that each thread moves the part that it reads or writes in the kernel.
      copies.push_back({i, offset, conversion(from, to, &from == &operand ? 1 : 0, machine)});
      copy_scratch_bytes_ = std::max(copy_scratch_bytes_, copies.back().kernel.workspace_bytes());
    };
    if (operand.access != Access::overwrite) add(inward_, operand, wanted[i]);
    if (operand.is_written()) add(outward_, wanted[i], operand);
  }
}

Restaging::Restaging(const std::vector<Operand>& operands, const Axes& order,
                     const Machine& machine)
    : Restaging(operands, dense_layouts(operands, order), machine) {}

std::size_t Restaging::workspace_bytes(std::size_t scratch_bytes) const {
  return layout_.size() + std::max(scratch_bytes, copy_scratch_bytes_);
}

Restaging::Addresses Restaging::copy_in(const plugin::Call& call) const {
  std::byte* const workspace = workspace_of(call);
  for (const Copy& copy : inward_) {
    run_on(copy.kernel, workspace + layout_.size(), call.data<void>(copy.operand),
           workspace + copy.offset);
  }
  Addresses addresses{};
  for (std::size_t i = 0; i < offsets_.size(); ++i) {
    addresses[i] = offsets_[i] ? workspace + *offsets_[i] : call.data<std::byte>(i);
  }
  return addresses;
}

void Restaging::copy_out(const plugin::Call& call) const {
  std::byte* const workspace = workspace_of(call);
  for (const Copy& copy : outward_) {
    run_on(copy.kernel, workspace + layout_.size(), workspace + copy.offset,
           call.data<void>(copy.operand));
  }
}

}  // namespace graft::native
