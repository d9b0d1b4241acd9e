#pragma once

#include <functional>
#include <graft/core/recording.hpp>

#include "compiler/memory.hpp"
#include "execution/shared_kernels.hpp"

namespace graft::detail {

/// Told of each kernel once it has been started, with its step's number in Program::steps.
using Observer = std::function<void(std::size_t step, const Kernel& kernel, TensorList operands)>;

/// The tensors of one call of a routine.
struct Frame {
  /// What one step has of its own.
  struct Extra {
    std::vector<Tensor> packs;
    std::vector<Frame> bodies;
  };

  std::vector<Tensor> buffers;
  std::vector<Tensor> views;            ///< Those operands that are not all of a buffer.
  std::vector<const Tensor*> operands;  ///< Of all the steps, in order.
  std::vector<Extra> extras;
  std::optional<Recording> recording;  ///< Of a whole program, on these temporaries.
};

/// A plan with its kernels prepared: a whole program, or the body of a loop or a branch. Immutable.
class Routine {
 public:
  /// `next_number` counts the steps of the program, a body's right after the step that runs it.
  /// `held` marks the arguments that stay the same from one `run` to the next, until `pack`.
  Routine(const Plan& plan, std::size_t& next_number, const std::vector<bool>& held = {});

  Frame make_frame() const;
  /// Memory for a result, which only a `run` that succeeds fills.
  Tensor make_result(std::size_t position) const;
  /// Gives the frame an argument, or a result, whose positions follow the arguments'.
  void bind(Frame& frame, std::size_t position, const Tensor& tensor) const;
  /// `observer` may be null.
  void run(Frame& frame, const Observer* observer) const;
  /// Lets go of the arguments and the results.
  void unbind(Frame& frame) const;

  const std::vector<Layout>& argument_layouts() const { return argument_layouts_; }
  const std::vector<Layout>& result_layouts() const { return result_layouts_; }
  /// With those of the bodies.
  std::size_t arena_bytes() const;

 private:
  /// A kernel, or bodies to repeat or choose among.
  struct Prepared {
    std::size_t number;
    std::size_t first_operand, operand_count;
    std::optional<Kernel> kernel{};
    std::optional<std::size_t> extra{};  ///< In a frame. A kernel has one if it takes packs.
    std::vector<Routine> bodies{};
    std::int64_t repeats = 0;
    std::vector<Advance> advances{};
  };

  /// An argument or a result.
  struct Port {
    std::size_t buffer = 0;
    std::vector<std::size_t> views{};
  };

  void add_step(const Step& step, std::size_t& next_number, const std::vector<bool>& held,
                SharedKernels& kernels);
  void note_parts(const Step& step);
  void add_ports();
  void pack(Frame& frame) const;
  static void run_loop(const Prepared& step, TensorList operands, Frame& frame,
                       const Observer* observer);
  static void run_branch(const Prepared& step, TensorList operands, std::vector<Frame>& frames,
                         const Observer* observer);

  MemoryPlan memory_;
  std::vector<Buffer> buffers_;
  std::vector<Layout> argument_layouts_, result_layouts_;
  std::vector<Prepared> steps_;
  std::vector<Location> views_;
  /// By operand: a buffer, or after those a view.
  std::vector<std::size_t> operands_;
  std::vector<Port> ports_;
  std::vector<bool> comes_in_parts_;  ///< For each result.
  std::size_t extra_count_ = 0;
};

}  // namespace graft::detail
