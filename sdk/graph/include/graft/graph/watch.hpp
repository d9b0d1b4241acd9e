// For tools that look into programs: where a step came from, and what it reads and writes.
#pragma once

#include <graft/core/kernel.hpp>

namespace graft {

/// Marks the operations that this thread writes during its lifetime, so that a step can say which
/// part of a model it computes. The innermost one counts.
class Label {
 public:
  explicit Label(std::string text);
  Label(const Label&) = delete;
  Label& operator=(const Label&) = delete;
  ~Label();

  /// Null if there is none.
  static std::shared_ptr<const std::string> current();

 private:
  std::shared_ptr<const std::string> text_;
  const Label* outer_;
};

/// Sees each kernel that programs run on this thread during its lifetime, and each that the
/// compiler runs on constants. The innermost one counts.
class StepWatcher {
 public:
  struct Step {
    /// In Program::steps. Nothing for the compiler's own work.
    std::optional<std::size_t> number;
    const Kernel& kernel;
    TensorList operands;
  };

  StepWatcher();
  StepWatcher(const StepWatcher&) = delete;
  StepWatcher& operator=(const StepWatcher&) = delete;
  virtual ~StepWatcher();

  /// Either may read the operands that hold values, and may throw to end the run.
  virtual void before(const Step& step) = 0;
  virtual void after(const Step& step) = 0;

  /// Null if there is none.
  static StepWatcher* current();

 private:
  StepWatcher* outer_;
};

}  // namespace graft
