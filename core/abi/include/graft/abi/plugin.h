/* A plugin's entry point, and the backend that it makes for each runtime. */
#ifndef GRAFT_ABI_PLUGIN_H
#define GRAFT_ABI_PLUGIN_H

#include <graft/abi/capability.h>
#include <graft/abi/device.h>
#include <graft/abi/host.h>

/* Rises only for a change that growing a table cannot express. */
#define GRAFT_ABI_VERSION 1

enum {
  GRAFT_BACKEND_SERIAL = 1 /* The host makes one call at a time, whatever its threading rule. */
};

/* One instance of a plugin, working on one device. The plugin owns the table until `destroy`. */
typedef struct graft_backend {
  uint32_t size;
  uint32_t flags;
  void* state;

  /* Optional. Comes after every kernel is destroyed, all memory released and the queue waited for.
   */
  void (*destroy)(void* state);

  const graft_capability* const* capabilities;
  uint64_t capability_count;

  /* Every device found, and which of them this instance uses. None stands for the host's CPU. */
  const graft_device* const* devices;
  uint32_t device_count;
  uint32_t chosen_device;

  const graft_memory* memory; /* Null: it works in host memory. */
  const graft_queue* queue;   /* Null: work has finished when `run` returns. */
  const graft_replay* replay; /* Null: each kernel is queued by itself. */
} graft_backend;

typedef struct graft_plugin {
  uint32_t size;
  uint32_t abi_version;
  const char* name; /* Its own. Configs know it by NAME in its file's name, graft-NAME.so. */
  const char* version;

  /* GRAFT_OK with a new instance, GRAFT_UNAVAILABLE, GRAFT_BAD_SETTING or GRAFT_FAILED.
   * [any thread, concurrently] */
  graft_status (*create)(const graft_host* host, const graft_backend** backend,
                         graft_message* error);

  /* Optional. The keys of its config section, then a null. The host refuses any other. */
  const char* const* setting_keys;
} graft_plugin;

#ifdef __cplusplus
extern "C" {
#endif

/* The one symbol that a plugin exports. The table lives for ever: libraries are never unloaded. */
__attribute__((visibility("default"))) const graft_plugin* graft_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif
