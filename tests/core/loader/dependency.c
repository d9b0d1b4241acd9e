/* A shared library that is not a plugin. */
/* NOLINTNEXTLINE(misc-use-internal-linkage): the plugin calls it. */
const void* lent_by_dependency(void) { return nullptr; }
