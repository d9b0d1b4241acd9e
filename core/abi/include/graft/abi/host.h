/* What the host lends to a backend. All of it lives until graft_backend.destroy returns. */
#ifndef GRAFT_ABI_HOST_H
#define GRAFT_ABI_HOST_H

#include <graft/abi/types.h>

enum { GRAFT_LOG_ERROR = 1, GRAFT_LOG_WARNING = 2, GRAFT_LOG_INFO = 3, GRAFT_LOG_DEBUG = 4 };

/* One line of the config's [plugin.NAME] section. */
typedef struct graft_setting {
  const char* key; /* In lower case, and one of graft_plugin.setting_keys. */
  const char* value;
  const char* origin; /* Such as "graft.ini:12", for messages. */
} graft_setting;

/* `slot` is below thread_count, and no two tasks of one loop hold the same slot at once. */
typedef void (*graft_task)(void* context, int64_t index, uint32_t slot);

typedef struct graft_host {
  uint32_t size;
  uint32_t thread_count;
  void* state;

  /* Runs the task for each index below `count` on the runtime's one pool, and returns when all have
   * finished. Each slot starts on its own run of consecutive indices, so loops that split data
   * alike find it in the same cache. Runs inline when nested or when the pool is busy.
   * [any thread, concurrently] */
  void (*parallel_for)(void* state, int64_t count, graft_task task, void* context);

  /* [any thread, concurrently] */
  void (*log)(void* state, uint32_t level, const char* text);

  const graft_setting* settings;
  uint64_t setting_count;

  /* This plugin's folder for compiled kernels, which may not exist yet; null if there is none. */
  const char* cache_dir;
} graft_host;

#endif
