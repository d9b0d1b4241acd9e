#pragma once

#include <cmath>
#include <graft/capabilities/blas.hpp>

namespace graft::reference {

inline void nrm2(const Problem<Nrm2>& problem, const double* x, double* result) {
  // The wider type holds the square of any double.
  long double sum = 0;
  for (const long double element : std::span(x, problem.x.size())) {
    sum += element * element;
  }
  *result = static_cast<double>(std::sqrt(sum));
}

}  // namespace graft::reference
