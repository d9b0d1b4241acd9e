#ifndef GRAFT_ABI_PARAMS_REDUCE_H
#define GRAFT_ABI_PARAMS_REDUCE_H

#include <graft/abi/params/map.h>

enum {
  GRAFT_REDUCE_SUM = 1,
  GRAFT_REDUCE_PRODUCT = 2,
  GRAFT_REDUCE_MIN = 3, /* NaN if any element is NaN. On bools, MIN is "all" and MAX is "any". */
  GRAFT_REDUCE_MAX = 4,
  GRAFT_REDUCE_ARGMIN = 5, /* Over one axis. The i64 position of the first NaN, else first best. */
  GRAFT_REDUCE_ARGMAX = 6
};

typedef struct graft_reduce_params {
  uint32_t reduction;
  uint32_t axes;              /* Bit i is set if axis i is reduced. */
  graft_map_program prologue; /* Its one output is what is reduced. */
} graft_reduce_params;

#endif
