#include <algorithm>
#include <graft/capabilities.hpp>
#include <graft/check.hpp>
#include <graft/core/any_problem.hpp>
#include <set>

#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace {

namespace check = graft::check;
using check::Status;
using namespace std::chrono_literals;

check::Options planted(const std::string& fault, const std::string& only = {},
                       const std::string& plugin = "faulty") {
  check::Options options{.plugin = plugin, .only = only};
  options.config.plugin_path = {GRAFT_TEST_PLUGIN_DIR};
  options.config.plugins[plugin]["fault"] = fault;
  return options;
}

std::vector<check::Outcome> failures_of(const check::Summary& summary) {
  std::vector<check::Outcome> failures = summary.outcomes;
  std::erase_if(failures, [](const auto& outcome) { return outcome.status != Status::failed; });
  return failures;
}

struct Fault {
  std::string name;
  std::string cases;
  std::string first_failure;
  std::string words;
};

void expect_caught(const Fault& fault, const std::string& plugin) {
  CAPTURE(fault.name);
  const check::Summary summary = check::run(planted(fault.name, fault.cases, plugin));
  CHECK_FALSE(summary.passed());
  const std::vector<check::Outcome> failures = failures_of(summary);
  REQUIRE_FALSE(failures.empty());
  CHECK_THAT(failures[0].name, ContainsSubstring(fault.first_failure));
  CHECK_THAT(failures[0].detail, ContainsSubstring(fault.words));
  CHECK_THAT(failures[0].problem, ContainsSubstring("float32"));

  // The case fails in the same way when it runs alone.
  const check::Summary alone = check::run(planted(fault.name, failures[0].name, plugin));
  REQUIRE(alone.outcomes.size() == 1);
  CHECK_THAT(alone.outcomes[0].detail, ContainsSubstring(fault.words));
}

}  // namespace

TEST_CASE("the plugins pass when no fault is planted") {
  const check::Summary summary =
      check::run(planted("none", {}, GENERATE("faulty", "faulty_device")));
  CHECK_THAT(summary.objections(), Catch::Matchers::Equals(std::vector<std::string>{}));
  CHECK(summary.count(Status::passed) > 100);
  CHECK(summary.count(Status::declined) > 100);
}

TEST_CASE("each fault planted in a host plugin is caught and named") {
  const std::vector<Fault> faults{
      {"wrong_tail", "sigmoid/float32/9", "9/dense", "y[8] is -nan (poison: left unwritten"},
      {"overrun", "sigmoid/float32/9", "9/dense", "wrote outside y, at offset 9"},
      {"underrun", "sigmoid/float32/9", "9/dense", "wrote outside y, at offset -1"},
      {"overread", "sigmoid/float32/9", "9/page_end", "SIGSEGV; the operands touch a protected"},
      {"changed_input", "sigmoid/float32/9", "9/dense", "changed the input x, at offset 4"},
      {"inaccurate", "sigmoid/float32/67", "67/dense", "within"},
      {"beyond_tolerance", "sigmoid/float32/67", "67/dense", "within"},
      {"ignored_strides", "sigmoid/float32/3x5x7x11", "transposed", "elements are wrong"},
      {"throw", "sigmoid/float32", "17/dense", "the flux capacitor is flat"},
      {"dropped_nan", "relu/float32", "non_finite/dense", "is 0, but should be nan for x = nan"},
      {"kept_input", "relu/float32/repeated", "twice", "in call 2 of 2"},
      {"shared_scratch", "relu/float32/repeated", "threads", "of 12"},
      {"ignored_beta", "gemm/float32/13x70x300_beta1", "dense", "c[0,0]"},
      {"read_output", "gemm/float32/13x17x19", "dense", "c[0,0] is -nan"},
      {"wrong_packing", "gemm/float32/13x17x19", "constant", "c[0,0]"},
      {"wrong_preferred_layout", "gemm/float32/13x17x19", "preferred", "c[0,0]"},
      {"reduced_precision", "gemm/float32/64x64x64", "dense", "within"},
      {"lost_term", "gemm/float32/5x9x4200", "dense", "within"},
      {"last_tie", "reduce/argmax/float32", "ties_inner", "but should be"}};
  for (const Fault& fault : faults) {
    expect_caught(fault, "faulty");
  }
}

TEST_CASE("each fault planted in a device with its own memory is caught and named") {
  const std::vector<Fault> faults{
      {"missing_sync", "relu/float32/9", "9/dense", "left unwritten"},
      {"overrun", "relu/float32", "17/dense", "wrote outside y, at offset 17"},
      {"changed_input", "relu/float32/67", "one_buffer", "changed the input x"},
      {"queued_failure", "relu/float32", "17/dense", "a late failure"},
      {"unrecorded", "relu/float32/67", "replayed", "in call 1 of 2"},
      {"plays_once", "relu/float32/67", "replayed", "in call 2 of 2"},
      {"short_copy", "relu/float32/67", "replayed", "y[64] is -nan (poison"}};
  for (const Fault& fault : faults) {
    expect_caught(fault, "faulty_device");
  }
}

TEST_CASE("a crash, an exit or a lost device fails its case, and the run goes on") {
  const auto [plugin, fault, words] = GENERATE(table<std::string, std::string, std::string>(
      {{"faulty", "crash", "crashed with SIGSEGV"},
       {"faulty", "exit", "ended the process with status 0"},
       {"faulty_device", "lost", "it fell off the bus"}}));
  const std::string cases = plugin == "faulty" ? "sigmoid/float32" : "relu/float32";
  const check::Summary sound = check::run(planted("none", cases, plugin));
  const check::Summary summary = check::run(planted(fault, cases, plugin));
  const std::vector<check::Outcome> failures = failures_of(summary);
  REQUIRE(failures.size() == 2);
  CHECK(failures[0].name == cases + "/17/dense");
  CHECK(failures[1].name == cases + "/17/page_end");
  CHECK_THAT(failures[0].detail, ContainsSubstring(words));
  CHECK_THAT(failures[0].problem, ContainsSubstring("x float32 [17]"));
  CHECK(summary.count(Status::passed) == sound.count(Status::passed) - 2);
}

TEST_CASE("after two hangs a capability's other cases are skipped, and the next one is checked") {
  check::Options options = planted("hang");
  options.timeout = 1500ms;
  const check::Summary summary = check::run(options);
  const std::vector<check::Outcome> failures = failures_of(summary);
  REQUIRE(failures.size() == 2);
  CHECK(failures[0].name == "sigmoid/float32/17/dense");
  CHECK(failures[0].detail == "it hung: no answer in 1.5 s");
  CHECK(summary.count(Status::skipped) == summary.count(Status::skipped, graft::Sigmoid::id));
  CHECK(summary.count(Status::skipped) > 0);
  CHECK(summary.count(Status::passed, graft::Relu::id) > 0);
}

TEST_CASE("a crash while loading is an error, and one while unloading is a failure") {
  CHECK_THROWS_WITH(check::run(planted("crash_at_load")),
                    "while loading, faulty crashed with SIGABRT");
  const auto failures = failures_of(check::run(planted("crash_at_unload", "relu/float32/9")));
  REQUIRE(failures.size() == 1);
  CHECK(failures[0].problem == "destroying the backend");
}

TEST_CASE("a survey rejects a plugin that crashes, and lists the others") {
  const graft::test::ScratchFolder folder;
  for (const std::string name : {"graft-faulty.so", "graft-faulty_device.so"}) {
    std::filesystem::copy_file(GRAFT_TEST_PLUGIN_DIR "/" + name, folder.path() / name);
  }
  const std::string fault = GENERATE("crash_at_load", "crash_at_unload");
  const std::vector<graft::PluginInfo> plugins =
      check::survey({.plugin_path = {folder.path()}, .plugins = {{"faulty", {{"fault", fault}}}}});
  CHECK(plugins.at(0).status == graft::PluginStatus::rejected);
  CHECK_THAT(plugins[0].reason, ContainsSubstring("while loading, it crashed with SIG"));
  CHECK(plugins.at(1).status == graft::PluginStatus::loaded);
  CHECK(plugins[1].capabilities.at(0).id == graft::Relu::id);
}

TEST_CASE("a declared tolerance is honoured and reported") {
  const check::Summary summary = check::run(planted("within_tolerance", "sigmoid"));
  CHECK_THAT(summary.objections(), Catch::Matchers::Equals(std::vector<std::string>{}));
  CHECK(summary.checked.at(0).tolerance == 1e-4);
}

TEST_CASE("declining everything, or all of one capability, or offering nothing is no pass") {
  const auto [fault, words] = GENERATE(table<std::string, std::string>(
      {{"declines_everything", "sigmoid is claimed, but every case was declined"},
       {"declines_gemm", "gemm is claimed, but every case was declined, the first because: no"},
       {"offers_nothing", "it offers no capability"}}));
  const check::Summary summary = check::run(planted(fault));
  CHECK(summary.count(Status::failed) == 0);
  REQUIRE_FALSE(summary.passed());
  CHECK_THAT(summary.objections()[0], ContainsSubstring(words));
}

TEST_CASE("a file of any name, anywhere, gets its section of the config") {
  const graft::test::ScratchFolder folder;
  const auto file = folder.path() / GENERATE("build output.bin", "graft-faulty.so");
  std::filesystem::copy_file(GRAFT_TEST_PLUGIN_DIR "/graft-faulty.so", file);
  check::Options options{.plugin = file, .only = "sigmoid/float32/9"};
  CHECK(check::run(options).passed());

  options.config = graft::Config::parse(
      "backends = absent?, faulty\n[plugin.absent]\nkey = 1\n[plugin.faulty]\nfault = overrun\n",
      "graft.ini");
  CHECK_FALSE(check::run(options).passed());
  options.config = graft::Config::parse("[plugin.fualty]\nfault = overrun\n", "graft.ini");
  CHECK_THROWS_WITH(check::run(options), ContainsSubstring(R"(unknown backend "fualty")"));
}

TEST_CASE("a plugin or a case that does not exist is an error") {
  CHECK_THROWS_WITH(check::run({.plugin = "referense"}),
                    ContainsSubstring(R"(did you mean "reference")"));
  CHECK_THROWS_WITH(check::run({.plugin = "/no/such/graft-file.so"}),
                    ContainsSubstring("/no/such/graft-file.so cannot load"));
  CHECK_THROWS_WITH(check::run(planted("none", "sigm")), ContainsSubstring(R"(no case "sigm")"));
}

TEST_CASE("the seed decides the values, in a child or in this process") {
  check::Options options = planted("inaccurate", "sigmoid/float32/9/dense");
  const std::string first = check::run(options).outcomes.at(0).detail;
  options.isolate = false;
  CHECK(check::run(options).outcomes.at(0).detail == first);
  options.seed = 1;
  CHECK(check::run(options).outcomes.at(0).detail != first);
}

TEST_CASE("another plugin can give the expected values, and what it declines is skipped") {
  check::Options options = planted("inaccurate", "sigmoid");
  options.plugin = "reference";
  options.reference = "faulty";
  const check::Summary summary = check::run(options);
  CHECK(summary.count(Status::failed) > 0);
  CHECK(summary.count(Status::skipped) > 0);
}

// Hidden, so that CTest can run it apart: under the sanitizers it would take ten minutes.
TEST_CASE("the reference takes every case, each capability has some, and no two share a name",
          "[.whole]") {
  const check::Summary summary = check::run({.plugin = "reference"});
  CHECK(summary.count(Status::passed) == summary.outcomes.size());
  for (const graft::CapabilityInfo& capability : graft::catalogue()) {
    CAPTURE(capability.name);
    // Offered by a backend that joins no processes, a collective would give wrong sums unnoticed.
    const bool is_collective = capability.name == "all_reduce" || capability.name == "broadcast";
    CHECK((summary.count(Status::passed, capability.id) == 0) == is_collective);
  }
  std::set<std::string> names;
  std::vector<std::string> repeated;
  for (const check::Outcome& outcome : summary.outcomes) {
    if (!names.insert(outcome.name).second) repeated.push_back(outcome.name);
  }
  CHECK_THAT(repeated, Catch::Matchers::Equals(std::vector<std::string>{}));
}
