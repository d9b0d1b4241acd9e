/* A plugin that needs another library. */
const void* lent_by_dependency(void);

/* NOLINTNEXTLINE(misc-use-internal-linkage): the loader looks it up. */
const void* graft_plugin_entry(void) { return lent_by_dependency(); }
