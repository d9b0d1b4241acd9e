/* A shared library that is not a plugin. */
const void* lent_by_dependency(void) { return 0; }
