#ifndef GRAFT_ABI_PARAMS_BLAS_H
#define GRAFT_ABI_PARAMS_BLAS_H

#include <graft/abi/types.h>

/* For Axpy and Scal. Zero is a factor like any other: it keeps NaN. */
typedef struct graft_scale_params {
  double alpha GRAFT_DEFAULT(1);
} graft_scale_params;

#endif
