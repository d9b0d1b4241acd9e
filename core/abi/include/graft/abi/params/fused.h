/* A product with an epilogue: a Map program of one output, whose input 0 is the product's element
 * and whose other inputs are operands of the result's shape. */
#ifndef GRAFT_ABI_PARAMS_FUSED_H
#define GRAFT_ABI_PARAMS_FUSED_H

#include <graft/abi/params/image.h>
#include <graft/abi/params/map.h>

typedef struct graft_fused_gemm_params {
  graft_map_program epilogue;
} graft_fused_gemm_params;

typedef struct graft_fused_convolution_params {
  graft_convolution_params convolution;
  graft_map_program epilogue;
} graft_fused_convolution_params;

#endif
