#ifndef GRAFT_ABI_PARAMS_SOFTMAX_H
#define GRAFT_ABI_PARAMS_SOFTMAX_H

#include <graft/abi/types.h>

typedef struct graft_softmax_params {
  int64_t axis GRAFT_DEFAULT(-1); /* A negative axis counts from the end. */
} graft_softmax_params;

#endif
