// The graft program, run as a user would.
#pragma once

#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace graft::test {

using Json = nlohmann::json;

/// A working directory whose folder "plugins" holds the plugins "sample" and "mine".
struct Site : ScratchFolder {
  Site() {
    write("plugins/graft-sample.so", contents_of(GRAFT_TEST_PLUGIN_DIR "/graft-cli_sample.so"));
    write("plugins/graft-mine.so", contents_of(GRAFT_TEST_PLUGIN_DIR "/graft-cli_template.so"));
  }

  /// Returns the exit status.
  int graft(const std::string& arguments, const std::string& variables = "") const {
    const std::string command = "cd '" + path().string() + "' && GRAFT_PLUGIN_PATH=plugins " +
                                variables + " '" GRAFT_PROGRAM "' >out 2>err " + arguments;
    // NOLINTNEXTLINE(bugprone-command-processor,concurrency-mt-unsafe): our own, on one thread.
    const int status = std::system(command.c_str());
    REQUIRE(WIFEXITED(status));
    return WEXITSTATUS(status);
  }

  std::string out() const { return contents_of(path() / "out"); }
  std::string err() const { return contents_of(path() / "err"); }

  Json json(const std::string& arguments) const {
    const int status = graft(arguments + " --json");
    CAPTURE(err());
    REQUIRE(status == 0);
    return Json::parse(out());
  }
};

}  // namespace graft::test
