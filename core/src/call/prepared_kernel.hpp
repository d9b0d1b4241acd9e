#pragma once

#include <graft/core/kernel.hpp>

#include "call/overlap.hpp"

namespace graft::detail {

/// A problem as one backend is told of it.
class AbiProblem {
 public:
  AbiProblem(const AnyProblem& problem, const Instance& backend);
  AbiProblem(const AbiProblem&) = delete;
  AbiProblem& operator=(const AbiProblem&) = delete;

  const graft_problem* get() const { return &table_; }

 private:
  std::vector<graft_operand> operands_;
  graft_problem table_;
};

/// A plugin's kernel, and the steps around each call of it.
class PreparedKernel {
 public:
  /// `capability` has accepted the problem, or is null because the problem is empty.
  PreparedKernel(std::shared_ptr<Instance> backend, const graft_capability* capability,
                 AnyProblem problem);
  PreparedKernel(const PreparedKernel&) = delete;
  PreparedKernel& operator=(const PreparedKernel&) = delete;

  const std::shared_ptr<Instance>& backend() const { return backend_; }
  const AnyProblem& problem() const { return problem_; }
  std::size_t workspace_bytes() const { return kernel_.table.workspace_bytes; }

  /// Whether preparing for this call would give this very problem.
  bool is_for(std::span<const std::byte> params, TensorList tensors) const;

  /// Throws unless it is right for these tensors, which may promise more than was prepared for.
  void check_and_run(TensorList tensors, bool may_sync) const;

  /// The tensors must be right for it.
  void run(TensorList tensors, bool may_sync) const;

  // The steps of a call on a device, for a recording, which takes them at different times.
  void check(TensorList tensors) const;
  Binding bind(const Tensor& tensor, std::size_t operand, bool may_sync) const;
  BatchPtr submit(const graft_buffer* buffers, graft_buffer workspace,
                  std::span<const BatchPtr> inputs) const;

  // As in Kernel.
  std::vector<Tensor> make_packs() const;
  void pack(TensorList tensors, std::span<const Tensor> packs) const;
  void run_packed(TensorList tensors, std::span<const Tensor> packs) const;

 private:
  /// Destroys the plugin's kernel, also when our constructor throws.
  struct Owned {
    Instance& backend;
    graft_kernel table{};
    ~Owned() { backend.clean_up(table.destroy, table.state); }
  };

  /// What a call checks of one operand, close together.
  struct Expected {
    std::uint64_t layout_key;
    std::uint32_t rivals;   ///< The earlier operands that it may not overlap by chance.
    std::uint32_t aliases;  ///< Those of them that are the same elements.
    bool written;
    bool constant;
  };

  template <bool Exactly>
  bool matches(TensorList tensors, bool needs_frozen = true) const;
  void check_packed(TensorList tensors, std::span<const Tensor> packs) const;
  BatchPtr submit_pack(const graft_packing& packing, const Binding& source,
                       graft_buffer target) const;
  void read_packings();
  void run_with_bookkeeping(TensorList tensors, bool may_sync,
                            std::span<const Tensor> packs = {}) const;
  void invalidate_outputs(TensorList tensors) const;
  [[noreturn]] void refuse(TensorList tensors) const;

  std::shared_ptr<Instance> backend_;
  AnyProblem problem_;
  std::span<const Operand> operands_;
  std::vector<Expected> expected_;
  Owned kernel_;
  std::span<const graft_packing> packings_;
  std::shared_ptr<WorkspacePool> workspaces_;
  std::uint32_t memory_alignment_;
  bool direct_ = false;  ///< Whether a call on current host data needs nothing but `run`.
};

}  // namespace graft::detail
