#define CATCH_CONFIG_RUNNER
#include "support/catch.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): an exception that gets this far should fail the run.
int main(int argc, char** argv) { return Catch::Session().run(argc, argv); }
