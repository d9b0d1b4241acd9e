/* A plugin with no capabilities and the one fault that the macro FAULT names. */
#include <graft/abi/plugin.h>
#include <stddef.h>

enum Fault {
  FAULT_NONE,
  FAULT_NO_TABLE,
  FAULT_SHORT_TABLE,
  FAULT_NEWER_ABI,
  FAULT_FAILING_START,
  FAULT_NO_BACKEND,
  FAULT_NO_DEVICE
};

static int has(enum Fault fault) { return fault == FAULT; }

static graft_status create(const graft_host* host, const graft_backend** backend,
                           graft_message* error) {
  static const graft_backend empty = {.size = sizeof(graft_backend)};
  (void)host;
  if (has(FAULT_FAILING_START)) {
    *error = (graft_message){"the licence has expired"};
    return GRAFT_FAILED;
  }
  if (has(FAULT_NO_DEVICE)) {
    *error = (graft_message){"no card is fitted"};
    return GRAFT_UNAVAILABLE;
  }
  *backend = has(FAULT_NO_BACKEND) ? nullptr : &empty;
  return GRAFT_OK;
}

const graft_plugin* graft_plugin_entry(void) {
  static graft_plugin table = {.name = "faulty", .version = "1", .create = create};
  table.size = has(FAULT_SHORT_TABLE) ? offsetof(graft_plugin, create) : sizeof(graft_plugin);
  table.abi_version = has(FAULT_NEWER_ABI) ? GRAFT_ABI_VERSION + 1 : GRAFT_ABI_VERSION;
  return has(FAULT_NO_TABLE) ? nullptr : &table;
}
