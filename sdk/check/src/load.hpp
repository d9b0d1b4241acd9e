#pragma once

#include <graft/check/suite.hpp>
#include <graft/core/backend.hpp>

namespace graft::check {

struct Pair {
  Backend plugin;
  Backend reference;
};

/// Loads the two plugins that the options name, each with its section of the config, and no other.
Pair load_pair(const Options& options);

}  // namespace graft::check
