#ifndef GRAFT_ABI_PARAMS_INDEXING_H
#define GRAFT_ABI_PARAMS_INDEXING_H

#include <graft/abi/params/reduce.h>

/* A negative axis counts from the end. */

typedef struct graft_scan_params {
  int64_t axis GRAFT_DEFAULT(-1);
  uint64_t reduction GRAFT_DEFAULT(GRAFT_REDUCE_SUM); /* SUM, PRODUCT, MIN or MAX. */
} graft_scan_params;

typedef struct graft_gather_params {
  int64_t axis GRAFT_DEFAULT(0);
} graft_gather_params;

typedef struct graft_scatter_params {
  int64_t axis GRAFT_DEFAULT(0);
  uint64_t accumulate GRAFT_DEFAULT(0); /* 1 adds to what y holds; 0 starts from zeros. */
} graft_scatter_params;

typedef struct graft_argsort_params {
  int64_t axis GRAFT_DEFAULT(-1);
  uint64_t descending GRAFT_DEFAULT(0); /* 1 puts the largest first. */
} graft_argsort_params;

#endif
