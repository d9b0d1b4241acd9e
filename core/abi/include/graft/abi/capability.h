/* A capability's three steps: query, prepare, run. */
#ifndef GRAFT_ABI_CAPABILITY_H
#define GRAFT_ABI_CAPABILITY_H

#include <graft/abi/problem.h>

/* An operand's axes from outermost to innermost in memory. Rank 0 states no preference. */
typedef struct graft_axis_order {
  uint32_t rank;
  uint8_t axes[GRAFT_MAX_RANK];
} graft_axis_order;

/* A kernel's wish to get a constant operand in a format of its own. */
typedef struct graft_packing {
  /* Kernels of one backend that give the same name for the same tensor share one packed copy. */
  const char* format;
  uint64_t bytes;
  uint32_t operand;
  uint32_t reserved;
} graft_packing;

/* One prepared problem. The plugin owns the table until `destroy`. */
typedef struct graft_kernel {
  uint32_t size;
  uint32_t reserved;
  void* state;

  /* Computes, or queues the work if the backend has a queue. Each buffer locates element
   * (0, ..., 0) of its operand. The workspace is this call's alone and holds anything.
   * No allocation and no look-up. [any thread, concurrently] */
  graft_status (*run)(void* state, const graft_buffer* operands, graft_buffer workspace,
                      graft_message* error);

  /* Optional. Work that the kernel queued may still be pending. [any thread, once] */
  void (*destroy)(void* state);

  uint64_t workspace_bytes;

  /* Optional. For each operand listed, `run` gets the copy that `pack` filled. */
  const graft_packing* packings;
  uint64_t packing_count;
  /* [as `run`] */
  graft_status (*pack)(void* state, uint32_t operand, graft_buffer source, graft_buffer packed,
                       graft_message* error);
} graft_kernel;

/* One way to run a capability. A backend may list several for one id: the first that accepts a
 * problem gets it. */
typedef struct graft_capability {
  uint32_t size;
  uint32_t reserved;
  const char* id; /* Such as "graft.sigmoid/1". */
  void* state;

  /* GRAFT_OK, or GRAFT_DECLINED with the reason. "Cannot" is the only ground for declining.
   * `preferred` has a zeroed entry for each operand, which an accepting query may fill.
   * [any thread, concurrently] */
  graft_status (*query)(void* state, const graft_problem* problem, graft_axis_order* preferred,
                        graft_message* reason);

  /* Chooses algorithms and compiles code for a problem that `query` accepted.
   * [any thread, concurrently] */
  graft_status (*prepare)(void* state, const graft_problem* problem, const graft_kernel** kernel,
                          graft_message* error);

  /* Zero promises the capability's documented accuracy. Otherwise the relative error allowed. */
  double tolerance;
} graft_capability;

#endif
