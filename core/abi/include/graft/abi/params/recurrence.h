/* A loop whose body is one Map program, which runs on each element of a shape by itself. */
#ifndef GRAFT_ABI_PARAMS_RECURRENCE_H
#define GRAFT_ABI_PARAMS_RECURRENCE_H

#include <graft/abi/params/map.h>

#define GRAFT_RECURRENCE_MAX_KEPT 28

/* The step has one output for each carry, and reads the carries as its first inputs. It has no
 * INDEX and no COORDINATE. */
typedef struct graft_recurrence_params {
  uint32_t kept_count;
  uint8_t kept[GRAFT_RECURRENCE_MAX_KEPT]; /* Values of the step that are stored at each step. */
  graft_map_program step;
} graft_recurrence_params;

#endif
