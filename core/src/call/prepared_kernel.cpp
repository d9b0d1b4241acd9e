#include "call/prepared_kernel.hpp"

#include <fmt/format.h>

#include <graft/core/backend.hpp>

#include "call/empty.hpp"

namespace graft {
namespace detail {
namespace {

/// `ample` is an alignment that is as good as any higher one, or 0 if it must be the very same.
[[gnu::noinline]] bool fits(const Operand& wanted, const Tensor& tensor, std::uint32_t ample) {
  const Layout& given = tensor.layout();
  if (wanted.dtype != given.dtype || wanted.shape != given.shape) return false;
  for (std::size_t axis = 0; axis < wanted.rank(); ++axis) {
    if (wanted.strides[axis] != given.strides[axis] && wanted.shape[axis] != 1) return false;
  }
  const std::uint32_t alignment = TensorAccess::alignment(tensor);
  return ample == 0 ? alignment == wanted.alignment
                    : alignment >= std::min(wanted.alignment, ample);
}

}  // namespace

AbiProblem::AbiProblem(const AnyProblem& problem, const Instance& backend) {
  for (const Operand& operand : problem.operands()) {
    operands_.push_back(operand.to_abi());
    operands_.back().alignment = std::min(operand.alignment, backend.alignment());
  }
  table_ = {sizeof(table_), static_cast<std::uint32_t>(operands_.size()), operands_.data(),
            problem.params().data(), problem.params().size()};
}

PreparedKernel::PreparedKernel(std::shared_ptr<Instance> backend,
                               const graft_capability* capability, AnyProblem problem)
    : backend_(std::move(backend)),
      problem_(std::move(problem)),
      operands_(problem_.operands()),
      kernel_{*backend_},
      workspaces_(backend_->workspaces()),
      memory_alignment_(backend_->alignment()) {
  for (std::size_t i = 0; i < operands_.size(); ++i) {
    const Operand& operand = operands_[i];
    Expected expected{layout_key(operand, operand.alignment), 0, 0, operand.is_written(),
                      operand.constant};
    for (std::size_t j = 0; j < i; ++j) {
      if (operand.is_written() || operands_[j].is_written()) expected.rivals |= 1U << j;
      expected.aliases |= ((operand.aliases >> j | operands_[j].aliases >> i) & 1) << j;
    }
    expected_.push_back(expected);
  }
  if (!capability) return;
  const AbiProblem request(problem_, *backend_);
  const std::string operation = fmt::format("preparing {}", problem_.capability().name);
  const graft_kernel* table = nullptr;
  backend_->call(operation, [&](graft_message* error) {
    return capability->prepare(capability->state, request.get(), &table, error);
  });
  kernel_.table = read_table(table);
  if (!kernel_.table.run) {
    throw BackendError(fmt::format("{}: {} gave no kernel", backend_->info().name, operation));
  }
  read_packings();
  direct_ = backend_->space() == nullptr && !backend_->is_serial() && packings_.empty();
  const WorkspacePool::Lease reserved_before_any_call(*workspaces_, workspace_bytes());
}

void PreparedKernel::read_packings() {
  packings_ = {kernel_.table.packings, kernel_.table.packing_count};
  for (const graft_packing& packing : packings_) {
    if (!kernel_.table.pack || !packing.format || packing.operand >= operands_.size() ||
        !operands_[packing.operand].constant) {
      throw BackendError(fmt::format("{}: {} may ask to pack only constant operands",
                                     backend_->info().name, problem_.capability().name));
    }
  }
}

template <bool Exactly>
[[gnu::always_inline]] inline bool PreparedKernel::matches(TensorList tensors,
                                                           bool needs_frozen) const {
  if (tensors.size() != operands_.size()) return false;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const Expected& expected = expected_[i];
    const Tensor& tensor = *tensors[i];
    const Storage* storage = TensorAccess::storage(tensor);
    if (!storage) return false;
    const bool has_key =
        expected.layout_key != 0 && expected.layout_key == TensorAccess::layout_key(tensor);
    if (!has_key && !fits(operands_[i], tensor, Exactly ? 0 : memory_alignment_)) return false;
    const bool must_agree = Exactly || (expected.constant && needs_frozen);
    if (must_agree && storage->is_constant() != expected.constant) return false;
    for (std::uint32_t rivals = expected.rivals; rivals != 0; rivals &= rivals - 1) {
      const int j = std::countr_zero(rivals);
      const bool aliased = (expected.aliases >> j & 1) != 0;
      if (overlap(tensor, *tensors[j]) != (aliased ? Overlap::same : Overlap::none)) return false;
    }
  }
  return true;
}

bool PreparedKernel::is_for(std::span<const std::byte> params, TensorList tensors) const {
  return matches<true>(tensors) &&
         (params.empty() ||
          std::memcmp(params.data(), problem_.params().data(), params.size()) == 0);
}

void PreparedKernel::check_and_run(TensorList tensors, bool may_sync) const {
  if (!matches<false>(tensors)) refuse(tensors);
  run(tensors, may_sync);
}

void PreparedKernel::check(TensorList tensors) const {
  if (!matches<false>(tensors)) refuse(tensors);
}

void PreparedKernel::refuse(TensorList tensors) const {
  const AnyProblem given = AnyProblem::of_call(problem_.capability(), problem_.params(), tensors);
  const std::string prepared = to_string(problem_);
  const std::string got = to_string(given);
  throw ShapeError(fmt::format(
      "{}: the kernel was prepared for {}; got {}. Prepare another, or make a managed call",
      problem_.capability().name, prepared,
      got == prepared ? "another alignment, constancy or in-place use" : got));
}

void PreparedKernel::run(TensorList tensors, bool may_sync) const {
  graft_buffer buffers[GRAFT_MAX_OPERANDS];
  bool ready = direct_ && !backend_->is_lost();
  for (std::size_t i = 0; ready && i < tensors.size(); ++i) {
    buffers[i] = {TensorAccess::storage(*tensors[i])->ready_on_host(expected_[i].written),
                  TensorAccess::byte_offset(*tensors[i])};
    ready = buffers[i].memory != nullptr;
  }
  if (!ready) {
    run_with_bookkeeping(tensors, may_sync);
    return;
  }
  const WorkspacePool::Lease workspace(*workspaces_, workspace_bytes());
  Message message;
  const graft_status status =
      kernel_.table.run(kernel_.table.state, buffers, workspace.buffer(), &message);
  if (status == GRAFT_OK) return;
  try {
    backend_->raise(status, problem_.capability().name, message);
  } catch (...) {
    invalidate_outputs(tensors);
    throw;
  }
}

Binding PreparedKernel::bind(const Tensor& tensor, std::size_t operand, bool may_sync) const {
  const auto packing = std::ranges::find(packings_, operand, &graft_packing::operand);
  if (packing == packings_.end()) {
    return TensorAccess::acquire(tensor, backend_->space(), operands_[operand].access, may_sync);
  }
  const auto fill = [&](Binding source, graft_buffer target) {
    source.buffer.offset += TensorAccess::byte_offset(tensor);
    return submit_pack(*packing, source, target);
  };
  return TensorAccess::storage(tensor)->packed(*backend_, *packing, tensor.layout(), may_sync,
                                               std::cref(fill));
}

BatchPtr PreparedKernel::submit_pack(const graft_packing& packing, const Binding& source,
                                     graft_buffer target) const {
  return backend_->submit("pack", {&source.batch, 1}, [&](graft_message* error) {
    return kernel_.table.pack(kernel_.table.state, packing.operand, source.buffer, target, error);
  });
}

std::vector<Tensor> PreparedKernel::make_packs() const {
  std::vector<Tensor> packs;
  packs.reserve(packings_.size());
  for (const graft_packing& packing : packings_) {
    packs.emplace_back(DType::u8, Shape{static_cast<std::int64_t>(packing.bytes)});
  }
  return packs;
}

void PreparedKernel::check_packed(TensorList tensors, std::span<const Tensor> packs) const {
  if (!matches<false>(tensors, false)) refuse(tensors);
  const auto holds = [](const Tensor& pack, const graft_packing& packing) {
    return pack && TensorAccess::storage(pack)->size() == packing.bytes &&
           TensorAccess::byte_offset(pack) == 0;
  };
  if (!std::ranges::equal(packs, packings_, holds)) {
    throw Error(fmt::format("{}: the packs are not those that this kernel's make_packs gives",
                            problem_.capability().name));
  }
}

void PreparedKernel::pack(TensorList tensors, std::span<const Tensor> packs) const {
  check_packed(tensors, packs);
  Instance* const space = backend_->space();
  for (std::size_t i = 0; i < packs.size(); ++i) {
    const Binding source =
        TensorAccess::acquire(*tensors[packings_[i].operand], space, Access::read, true);
    const Binding target = TensorAccess::acquire(packs[i], space, Access::overwrite, true);
    TensorAccess::storage(packs[i])->commit(space,
                                            submit_pack(packings_[i], source, target.buffer));
  }
}

void PreparedKernel::run_packed(TensorList tensors, std::span<const Tensor> packs) const {
  check_packed(tensors, packs);
  run_with_bookkeeping(tensors, true, packs);
}

BatchPtr PreparedKernel::submit(const graft_buffer* buffers, graft_buffer workspace,
                                std::span<const BatchPtr> inputs) const {
  return backend_->submit(problem_.capability().name, inputs, [&](graft_message* error) {
    return kernel_.table.run(kernel_.table.state, buffers, workspace, error);
  });
}

void PreparedKernel::run_with_bookkeeping(TensorList tensors, bool may_sync,
                                          std::span<const Tensor> packs) const {
  if (!kernel_.table.run) {
    run_empty(problem_, tensors);
    return;
  }
  std::array<graft_buffer, GRAFT_MAX_OPERANDS> buffers{};
  std::array<BatchPtr, GRAFT_MAX_OPERANDS> inputs;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const std::size_t pack =
        std::ranges::find(packings_, i, &graft_packing::operand) - packings_.begin();
    Binding binding = pack < packs.size() ? TensorAccess::acquire(packs[pack], backend_->space(),
                                                                  Access::read, true)
                                          : bind(*tensors[i], i, may_sync);
    buffers[i] = binding.buffer;
    inputs[i] = std::move(binding.batch);
  }
  const WorkspacePool::Lease workspace(*workspaces_, workspace_bytes());
  try {
    const BatchPtr batch =
        submit(buffers.data(), workspace.buffer(), {inputs.data(), tensors.size()});
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (operands_[i].is_written()) {
        TensorAccess::storage(*tensors[i])->commit(backend_->space(), batch);
      }
    }
  } catch (...) {
    invalidate_outputs(tensors);
    throw;
  }
}

/// With the exception that is being handled.
void PreparedKernel::invalidate_outputs(TensorList tensors) const {
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (operands_[i].is_written()) {
      TensorAccess::storage(*tensors[i])->invalidate(std::current_exception());
    }
  }
}

}  // namespace detail

void Kernel::run(TensorList tensors) const { prepared_->check_and_run(tensors, false); }
void Kernel::sync_and_run(TensorList tensors) const { prepared_->check_and_run(tensors, true); }
std::vector<Tensor> Kernel::make_packs() const { return prepared_->make_packs(); }
void Kernel::pack(TensorList tensors, std::span<const Tensor> packs) const {
  prepared_->pack(tensors, packs);
}
void Kernel::sync_and_run(TensorList tensors, std::span<const Tensor> packs) const {
  prepared_->run_packed(tensors, packs);
}
const AnyProblem& Kernel::problem() const { return prepared_->problem(); }
Backend Kernel::backend() const { return Backend(prepared_->backend()); }
std::size_t Kernel::workspace_bytes() const { return prepared_->workspace_bytes(); }

}  // namespace graft
