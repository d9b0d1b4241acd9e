/* Devices, and the tables that only an accelerator needs. */
#ifndef GRAFT_ABI_DEVICE_H
#define GRAFT_ABI_DEVICE_H

#include <graft/abi/types.h>

enum { GRAFT_DEVICE_CPU = 1, GRAFT_DEVICE_GPU = 2, GRAFT_DEVICE_ACCELERATOR = 3 };

typedef struct graft_device {
  uint32_t size;
  uint32_t kind;
  const char* name;
  uint64_t compute_units;
  uint64_t memory_bytes; /* Zero if unknown. */
} graft_device;

/* A device's own memory space. Each function gets graft_backend.state. */
typedef struct graft_memory {
  uint32_t size;
  uint32_t alignment; /* Of every allocation, in bytes: a power of two, at least 8. */
  uint64_t largest_allocation;

  /* `bytes` is at least 1. [any thread, concurrently] */
  graft_status (*allocate)(void* state, uint64_t bytes, void** memory, graft_message* error);

  /* Queued work may still use the memory: free or reuse it in queue order.
   * [any thread, concurrently] */
  void (*release)(void* state, void* memory);

  /* Takes its place in the queue, and has finished reading `source` when it returns.
   * [as graft_kernel.run] */
  graft_status (*upload)(void* state, graft_buffer target, const void* source, uint64_t bytes,
                         graft_message* error);

  /* Returns when the data has arrived. The host has just waited for the queue.
   * [as graft_kernel.run] */
  graft_status (*download)(void* state, void* target, graft_buffer source, uint64_t bytes,
                           graft_message* error);
} graft_memory;

/* An in-order queue, for a device with its own memory. The host never overlaps the calls that use
 * it: run, pack, upload, download, wait, and those of graft_replay. */
typedef struct graft_queue {
  uint32_t size;
  uint32_t reserved;

  /* Returns when the queue is empty, with the first failure since the last wait. On a failure the
   * host discards every result that was queued since then. */
  graft_status (*wait)(void* state, graft_message* error);
} graft_queue;

/* Bytes that move within a device's own memory. */
typedef struct graft_copy {
  graft_buffer target;
  graft_buffer source;
  uint64_t bytes; /* At least 1. */
} graft_copy;

/* For a device with a queue that can take many kernels as one piece of work. A recording is tied to
 * the buffers that it was made on, so the host copies data into them and out of them. */
typedef struct graft_replay {
  uint32_t size;
  uint32_t reserved;

  /* Until `end`, the queue gets only calls of graft_kernel.run, from this thread. Each adds its
   * work to the recording, and none is done. Other threads may still prepare, allocate and release.
   */
  graft_status (*begin)(void* state, graft_message* error);

  /* Follows every `begin` that succeeded, even if a `run` failed, unless the device is lost. The
   * queue works as before, whatever it returns. */
  graft_status (*end)(void* state, void** recording, graft_message* error);

  /* Queues the recorded work. Its kernels and buffers are still alive. */
  graft_status (*play)(void* state, void* recording, graft_message* error);

  /* Work that it queued may still be pending. */
  void (*discard)(void* state, void* recording);

  /* Queues at least one copy, in any order: no target overlaps another, or a source. */
  graft_status (*copy)(void* state, const graft_copy* copies, uint64_t count, graft_message* error);
} graft_replay;

#endif
