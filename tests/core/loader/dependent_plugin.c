/* A plugin that needs another library. */
const void* lent_by_dependency(void);

const void* graft_plugin_entry(void) { return lent_by_dependency(); }
