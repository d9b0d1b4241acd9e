#ifndef GRAFT_ABI_PARAMS_COLLECTIVE_H
#define GRAFT_ABI_PARAMS_COLLECTIVE_H

#include <graft/abi/types.h>

typedef struct graft_broadcast_params {
  int64_t root GRAFT_DEFAULT(0); /* The rank whose values all receive. */
} graft_broadcast_params;

#endif
