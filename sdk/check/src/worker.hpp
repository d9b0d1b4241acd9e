// The side of the suite that loads the plugin, and so may crash or hang.
#pragma once

#include <graft/check/suite.hpp>
#include <set>

#include "child.hpp"

namespace graft::check {

/// The first text of each message from the worker, and what the others are.
namespace tag {
inline constexpr const char* kRefused = "refused";      ///< Why the plugin cannot be checked.
inline constexpr const char* kLoaded = "loaded";        ///< Its name and its path.
inline constexpr const char* kChecked = "checked";      ///< A capability's id and tolerance.
inline constexpr const char* kUnchecked = "unchecked";  ///< A capability's id.
inline constexpr const char* kBegun = "begun";      ///< A case's number, name and capability's id.
inline constexpr const char* kProblem = "problem";  ///< That case's problem.
inline constexpr const char* kEnded = "ended";      ///< Its Status as a number, and the detail.
inline constexpr const char* kUnloading = "unloading";
inline constexpr const char* kDeviceLost = "lost";  ///< It stops, for a fresh one to go on.
}  // namespace tag

/// Where a worker takes up the run.
struct Assignment {
  std::size_t first_case = 0;
  /// The ids of the capabilities whose cases are to be skipped, because they keep hanging.
  std::set<std::string, std::less<>> abandoned{};
};

void work(const Options& options, const Assignment& assignment, const Listener& send);

}  // namespace graft::check
