#ifndef GRAFT_ABI_PARAMS_GEMM_H
#define GRAFT_ABI_PARAMS_GEMM_H

#include <graft/abi/types.h>

/* c = alpha * a b + beta * c. Transposes and broadcast batches are in the operands' strides. */
typedef struct graft_gemm_params {
  double alpha GRAFT_DEFAULT(1);
  double beta GRAFT_DEFAULT(0); /* At zero, c is not read. */
} graft_gemm_params;

#endif
