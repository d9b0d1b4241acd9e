#pragma once

#include <chrono>
#include <graft/core/report.hpp>

namespace graft::check {

class Trials;

enum class Status { passed, failed, declined, skipped };

/// What came of one case.
struct Outcome {
  /// Such as "gemm/float32/13x17x19/transposed". Empty for a failure outside any case.
  std::string name{};
  std::string capability{};  ///< Its id.
  Status status = Status::failed;
  std::string problem{};  ///< The operands and parameters.
  std::string detail{};   ///< What was wrong, or why it was declined or skipped.
};

struct Options {
  /// A backend's name, or else a plugin file's path: anything with a slash or a dot.
  std::string plugin;
  /// Gives the search path, the threads and the plugin's section. Backends and routes are ignored.
  Config config{};
  /// The plugin that gives the expected values, as a name or a path.
  std::string reference = "reference";
  /// Runs only the case of this name, or those under it, as with "gemm" or "gemm/float32".
  std::string only{};
  std::uint64_t seed = 0;
  /// How long loading the plugin, or one case, may take before it counts as a hang.
  std::chrono::milliseconds timeout = std::chrono::seconds(20);
  /// False runs the plugin in this process, for a debugger, where a crash or a hang ends the run.
  bool isolate = true;
  /// Adds trials to the suite's own, such as those of a capability that Graft does not define.
  std::function<void(Trials&)> more_trials{};
  /// Called in this process after each case.
  std::function<void(const Outcome&)> on_outcome{};
};

struct GRAFT_API Summary {
  std::string plugin;  ///< The name that configs know it by.
  std::filesystem::path path;
  /// Those of its capabilities for which there are trials.
  std::vector<OfferedCapability> checked;
  /// The ids of the rest, of which nothing is known.
  std::vector<std::string> unchecked;
  std::vector<Outcome> outcomes;

  /// Over all capabilities, or over the one with this id.
  std::size_t count(Status status, std::string_view capability = {}) const;
  /// Each reason why this is not a pass: cases failed, a capability had none accepted, or there was
  /// nothing to run.
  std::vector<std::string> objections() const;
  bool passed() const { return objections().empty(); }
};

/// Runs the suite in forked child processes, whose standard output goes to standard error. Throws
/// Error if the plugin or the reference cannot load.
GRAFT_API Summary run(const Options& options);

}  // namespace graft::check
