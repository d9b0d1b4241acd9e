#pragma once

#include <graft/graph/array.hpp>

namespace graft {

Array sigmoid(const Array& x);
Array tanh(const Array& x);
Array relu(const Array& x);
Array softmax(const Array& x, std::int64_t axis = -1);
Array log_softmax(const Array& x, std::int64_t axis = -1);

}  // namespace graft
