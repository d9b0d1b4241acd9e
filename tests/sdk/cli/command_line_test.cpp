#include <graft/command_line.hpp>
#include <iostream>
#include <limits>
#include <sstream>

#include "support/catch.hpp"

namespace {

using graft::CommandLine;

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

Outcome run(int (*body)(CommandLine&), std::vector<const char*> arguments) {
  arguments.insert(arguments.begin(), "trainer");
  const std::ostringstream out;
  const std::ostringstream err;
  std::streambuf* const real_out = std::cout.rdbuf(out.rdbuf());
  std::streambuf* const real_err = std::cerr.rdbuf(err.rdbuf());
  const int status = graft::run_program({"trainer", "Trains.", body},
                                        static_cast<int>(arguments.size()), arguments.data());
  std::cout.rdbuf(real_out);
  std::cerr.rdbuf(real_err);
  return {status, out.str(), err.str()};
}

int echo_options(CommandLine& line) {
  const auto& epochs = line.integer("epochs", 5, "passes");
  const auto& seed = line.integer("seed", 7, "seed", 0);
  const auto& rate = line.number("rate", 0.5, "step");
  const auto& data = line.path("data", "/data", "folder");
  const auto& only = line.text("only", "", "filter");
  const auto& quiet = line.flag("quiet", "no progress");
  line.parse();
  graft::print_json({{"epochs", epochs},
                     {"seed", seed},
                     {"rate", rate},
                     {"data", data.string()},
                     {"only", only},
                     {"quiet", quiet},
                     {"threads", line.config().threads}});
  return 0;
}

}  // namespace

TEST_CASE("options hold their defaults, or the values given") {
  CHECK(run(echo_options, {}).out ==
        R"({"epochs":5,"seed":7,"rate":0.5,"data":"/data","only":"","quiet":false,"threads":0})"
        "\n");
  CHECK(run(echo_options, {"--epochs", "2", "--seed=0", "--rate", "3e-3", "--data", "my \"set\"",
                           "--only", "x", "--quiet", "--threads", "3"})
            .out == R"({"epochs":2,"seed":0,"rate":0.003,"data":"my \"set\"","only":"x",)"
                    R"("quiet":true,"threads":3})"
                    "\n");
}

TEST_CASE("wrong usage is named, and gives the status 2") {
  const auto [arguments, cause] = GENERATE(table<std::vector<const char*>, std::string>({
      {{"--epochs", "-1"}, R"(--epochs takes a whole number of at least 1, not "-1")"},
      {{"--epochs", "0"}, R"(not "0")"},
      {{"--epochs", "1.5"}, R"(not "1.5")"},
      {{"--seed", "99999999999999999999"}, "--seed takes a whole number"},
      {{"--rate", "nan"}, "--rate takes a number"},
      {{"--rate", "-0.1"}, "--rate takes a number of at least 0"},
      {{"--rate", "0,1"}, R"(not "0,1")"},
      {{"--data", ""}, "--data takes a path"},
      {{"--epochs"}, "'--epochs' is missing"},
      {{"--only", "--quiet"}, "'--only' is missing"},
      {{"--epochs", "1", "--epochs=2"}, "more than once"},
      {{"--epoch", "1"}, "'--epoch'"},
      {{"extra"}, R"(unexpected argument "extra")"},
      {{"--threads", "0"}, "--threads: threads takes a whole number"},
      {{"--backends", ","}, "--backends: backends needs at least one"},
  }));
  const Outcome outcome = run(echo_options, arguments);
  CHECK(outcome.status == 2);
  CHECK(outcome.out.empty());
  CHECK_THAT(outcome.err, ContainsSubstring(cause) && ContainsSubstring("See trainer --help."));
}

TEST_CASE("help shows each option with its default, and runs nothing") {
  const Outcome outcome = run(echo_options, {"--help"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, ContainsSubstring("passes (default: 5)") &&
                              ContainsSubstring("--backends LIST") && !ContainsSubstring("{"));
}

TEST_CASE("a failure gives its text and the status 1") {
  const Outcome outcome = run([](CommandLine&) -> int { throw graft::Error("no luck"); }, {});
  CHECK(outcome.status == 1);
  CHECK(outcome.err == "trainer: no luck\n");
  CHECK(run(echo_options, {"--config", "/no/such.ini"}).status == 1);
}

TEST_CASE("a number that is not finite stays valid JSON") {
  const auto print = [](CommandLine&) {
    graft::print_json({{"loss", std::numeric_limits<double>::quiet_NaN()}});
    return 0;
  };
  CHECK(run(print, {}).out == "{\"loss\":null}\n");
}
