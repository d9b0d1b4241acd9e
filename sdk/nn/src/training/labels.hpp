#pragma once

#include <graft/graph/array.hpp>

namespace graft::nn {

/// The two forms that a classifier's targets take.
enum class ClassTargets { labels, probabilities };

/// Which of them fits the outputs. Throws, in the name of `caller`, if neither does or if there are
/// fewer than two classes.
ClassTargets class_targets(std::string_view caller, const Array& outputs, const Array& targets);

}  // namespace graft::nn
