#ifndef GRAFT_ABI_PARAMS_IMAGE_H
#define GRAFT_ABI_PARAMS_IMAGE_H

#include <graft/abi/types.h>

#define GRAFT_MAX_SPATIAL_RANK 3

/* How a window slides over [batch, channels, spatial...]. Entry i is for spatial axis i; entries
 * past the operands' spatial rank are ignored. On each axis, tap t of output position p reads
 * input position p * stride + t * dilation - pad_before. */
typedef struct graft_window {
  int64_t stride[GRAFT_MAX_SPATIAL_RANK] GRAFT_DEFAULT(1, 1, 1);
  int64_t dilation[GRAFT_MAX_SPATIAL_RANK] GRAFT_DEFAULT(1, 1, 1);
  int64_t pad_before[GRAFT_MAX_SPATIAL_RANK] GRAFT_DEFAULT(0, 0, 0);
  int64_t pad_after[GRAFT_MAX_SPATIAL_RANK] GRAFT_DEFAULT(0, 0, 0);
} graft_window;

typedef struct graft_convolution_params {
  graft_window window GRAFT_DEFAULT();
  int64_t groups GRAFT_DEFAULT(1);
} graft_convolution_params;

/* For MaxPool, and for Im2Col and Col2Im. */
typedef struct graft_pool_params {
  int64_t size[GRAFT_MAX_SPATIAL_RANK] GRAFT_DEFAULT(1, 1, 1);
  graft_window window GRAFT_DEFAULT();
} graft_pool_params;

typedef struct graft_average_pool_params {
  int64_t size[GRAFT_MAX_SPATIAL_RANK] GRAFT_DEFAULT(1, 1, 1);
  graft_window window GRAFT_DEFAULT();
  uint64_t count_padding GRAFT_DEFAULT(0); /* 1 divides by all the taps; 0 by those inside x. */
} graft_average_pool_params;

typedef struct graft_lrn_params {
  int64_t size GRAFT_DEFAULT(5); /* How many channels a window spans. */
  double alpha GRAFT_DEFAULT(1e-4);
  double beta GRAFT_DEFAULT(0.75);
  double bias GRAFT_DEFAULT(1);
} graft_lrn_params;

#endif
