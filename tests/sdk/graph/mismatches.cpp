// Compiles as it is. Each test defines MISMATCH as an expression that must not.
#include <graft/graph/typed.hpp>

#ifndef MISMATCH
#define MISMATCH (tall * two + three)
#endif

namespace {

[[maybe_unused]] graft::Array example(
    const graft::Matrix<3, 2>& tall, const graft::Vector<2>& two, const graft::Vector<3>& three,
    [[maybe_unused]] const graft::Vector<2, float, "opencl">& elsewhere) {
  return MISMATCH;
}

}  // namespace
