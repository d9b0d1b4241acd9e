#pragma once

#include "node.hpp"

namespace graft::detail {

/// A graph as formulas, one for each term that is shared or long. The parameters after the
/// `arguments` are captured arrays. Its compound operations must be restricted.
std::string print(const Arrays& parameters, std::size_t arguments, const Arrays& results);

}  // namespace graft::detail
