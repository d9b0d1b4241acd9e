#include <fmt/format.h>

#include <algorithm>
#include <graft/core/recording.hpp>

#include "call/prepared_kernel.hpp"

namespace graft {
namespace {

using detail::Allocation;
using detail::BatchPtr;
using detail::Binding;
using detail::Instance;
using detail::PreparedKernel;
using detail::TensorAccess;

/// A call, with its operands where the device finds them.
struct BoundCall {
  const PreparedKernel* kernel;
  std::vector<graft_buffer> buffers{};
};

/// The bytes of a stand-in, from its lowest element to its highest.
struct Stretch {
  graft_buffer buffer{};
  std::size_t lead = 0;  ///< How many lie before element (0, ..., 0).
  std::size_t bytes = 0;

  /// The start of the same stretch of the tensor whose element (0, ..., 0) is at `first`.
  graft_buffer start_at(graft_buffer first) const { return {first.memory, first.offset - lead}; }
};

void expect_like(std::string_view what, const std::vector<Tensor>& stand_ins, TensorList given) {
  if (given.size() != stand_ins.size()) {
    throw ShapeError(
        fmt::format("the recording has {} {}s, not {}", stand_ins.size(), what, given.size()));
  }
  for (std::size_t i = 0; i < given.size(); ++i) {
    const Layout& wanted = stand_ins[i].layout();
    const Layout& got = given[i]->layout();
    if (got == wanted) continue;
    throw ShapeError(fmt::format("the recording's {} {} is {}, not {}", what, i, to_string(wanted),
                                 to_string(got)));
  }
}

}  // namespace

class Recording::State {
 public:
  State(std::vector<Call> calls, std::vector<Tensor> inputs, std::vector<Tensor> outputs)
      : calls_(std::move(calls)),
        inputs_(std::move(inputs)),
        outputs_(std::move(outputs)),
        device_(common_device()) {
    for (const Tensor& output : outputs_) {
      if (output.layout().is_dense(output.layout().axis_order())) continue;
      throw ShapeError(
          fmt::format("a recording's output cannot have gaps: {}", to_string(output.layout())));
    }
    try {
      record();
    } catch (const Error& error) {
      device_.log(GRAFT_LOG_WARNING,
                  fmt::format("cannot record {} calls: {}", calls_.size(), error.what()));
      throw;
    }
    device_.log(GRAFT_LOG_DEBUG, fmt::format("recorded {} calls", calls_.size()));
  }

  void replay(TensorList inputs, TensorList outputs) {
    expect_like("input", inputs_, inputs);
    expect_like("output", outputs_, outputs);
    // A constant that was uploaded in a batch that failed never arrived.
    if (!handle_ || std::ranges::any_of(constants_, detail::has_failed)) record();
    sources_ = constants_;
    list_copies(before_, inputs, input_stretches_, Access::read);
    list_copies(after_, outputs, output_stretches_, Access::overwrite);
    try {
      const BatchPtr batch = device_.replay(handle_.get(), before_, after_, sources_);
      for (const Tensor* output : outputs) {
        if (output->size() > 0) TensorAccess::storage(*output)->commit(&device_, batch);
      }
    } catch (...) {
      for (const Tensor* output : outputs) {
        if (output->size() > 0)
          TensorAccess::storage(*output)->invalidate(std::current_exception());
      }
      throw;
    }
  }

 private:
  Instance& common_device() const {
    if (calls_.empty()) throw UnsupportedError("a recording needs at least one call");
    const Backend backend = calls_[0].kernel.backend();
    if (!backend.can_record()) {
      throw UnsupportedError(fmt::format("{} cannot record", backend.name()));
    }
    for (const Call& call : calls_) {
      if (call.kernel.backend() == backend && !call.kernel.problem().is_empty()) continue;
      throw UnsupportedError(fmt::format("a recording on {} cannot hold {} of {} on {}",
                                         backend.name(), call.kernel.problem().capability().name,
                                         to_string(call.kernel.problem()),
                                         call.kernel.backend().name()));
    }
    return *calls_[0].kernel.prepared_->backend();
  }

  /// Every upload, packing and allocation comes first, since the device is to record none.
  void record() {
    handle_.reset();
    constants_.clear();
    blocks_.clear();
    input_stretches_ = stretches_of(inputs_, Access::overwrite);
    std::vector<BoundCall> bound;
    std::size_t workspace_bytes = 0;
    for (const Call& call : calls_) {
      bound.push_back(bind(call));
      workspace_bytes = std::max(workspace_bytes, call.kernel.workspace_bytes());
    }
    output_stretches_ = stretches_of(outputs_, Access::read);
    blocks_.push_back(std::make_shared<Allocation>(&device_, workspace_bytes));
    const graft_buffer workspace{blocks_.back()->memory(), 0};
    handle_ = device_.record([&] {
      for (const BoundCall& call : bound) {
        call.kernel->submit(call.buffers.data(), workspace, {});
      }
    });
  }

  BoundCall bind(const Call& call) {
    std::vector<const Tensor*> tensors;
    tensors.reserve(call.operands.size());
    for (const Tensor& operand : call.operands) {
      tensors.push_back(&operand);
    }
    BoundCall bound{call.kernel.prepared_.get()};
    bound.kernel->check(tensors);
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      detail::Storage& storage = *TensorAccess::storage(*tensors[i]);
      const Binding binding = bound.kernel->bind(*tensors[i], i, true);
      bound.buffers.push_back(binding.buffer);
      if (call.kernel.problem().operands()[i].is_written()) storage.commit(&device_, nullptr);
      if (!storage.is_constant()) continue;
      std::ranges::move(storage.blocks_in(device_), std::back_inserter(blocks_));
      if (!std::ranges::contains(constants_, binding.batch)) constants_.push_back(binding.batch);
    }
    return bound;
  }

  std::vector<Stretch> stretches_of(const std::vector<Tensor>& stand_ins, Access access) {
    std::vector<Stretch> stretches;
    for (const Tensor& tensor : stand_ins) {
      Stretch& stretch = stretches.emplace_back();
      if (tensor.size() == 0) continue;
      const auto [view, bytes] = detail::tightest_view(tensor.layout());
      stretch.lead = view.offset * size_of(view.dtype);
      stretch.bytes = bytes;
      stretch.buffer =
          stretch.start_at(TensorAccess::acquire(tensor, &device_, access, true).buffer);
      if (access != Access::read) TensorAccess::storage(tensor)->commit(&device_, nullptr);
    }
    return stretches;
  }

  void list_copies(std::vector<graft_copy>& copies, TensorList tensors,
                   const std::vector<Stretch>& stretches, Access access) {
    copies.clear();
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      const Stretch& own = stretches[i];
      if (own.bytes == 0) continue;
      Binding binding = TensorAccess::acquire(*tensors[i], &device_, access, true);
      const graft_buffer given = own.start_at(binding.buffer);
      copies.push_back(access == Access::read ? graft_copy{own.buffer, given, own.bytes}
                                              : graft_copy{given, own.buffer, own.bytes});
      sources_.push_back(std::move(binding.batch));
    }
  }

  std::vector<Call> calls_;
  std::vector<Tensor> inputs_, outputs_;
  Instance& device_;
  std::vector<Stretch> input_stretches_, output_stretches_;
  std::vector<std::shared_ptr<Allocation>> blocks_;  ///< The constants', and the workspace.
  std::vector<BatchPtr> constants_;                  ///< The work that brought those to the device.
  std::shared_ptr<void> handle_;

  // Of the current replay. They are kept so that the next allocates nothing.
  std::vector<graft_copy> before_, after_;
  std::vector<BatchPtr> sources_;
};

Recording::Recording(std::vector<Call> calls, std::vector<Tensor> inputs,
                     std::vector<Tensor> outputs)
    : state_(std::make_unique<State>(std::move(calls), std::move(inputs), std::move(outputs))) {}
Recording::Recording(Recording&& other) noexcept = default;
Recording& Recording::operator=(Recording&& other) noexcept = default;
Recording::~Recording() = default;

void Recording::replay(TensorList inputs, TensorList outputs) { state_->replay(inputs, outputs); }

}  // namespace graft
