#include <graft/check.hpp>
#include <graft/core.hpp>
#include <regex>

#include "pins.h"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace {

using namespace graft;
using test::contents_of;

Config config_for(const std::string& plugin) {
  return {.backends = {plugin}, .plugin_path = {GRAFT_TEST_PLUGIN_DIR}};
}

std::vector<float> relu_on(const Backend& backend) {
  const Tensor x = Tensor::from<float>({3}, {-1, 0, 2});
  backend.require<Relu>()(x, x);
  return x.to_vector<float>();
}

}  // namespace

TEST_CASE("every number and struct in the headers has a pin") {
  const std::string pins = contents_of(GRAFT_SOURCE_DIR "/tests/core/abi/pins.h");
  const std::regex definition(R"((GRAFT_\w+)(?: =)? \d|\} (graft_\w+);)");
  int count = 0;
  for (const auto& header : std::filesystem::recursive_directory_iterator(
           GRAFT_SOURCE_DIR "/core/abi/include/graft/abi")) {
    const std::string text = header.is_regular_file() ? contents_of(header) : "";
    for (std::sregex_iterator match(text.begin(), text.end(), definition), end; match != end;
         ++match) {
      const std::string name = match->str(1) + match->str(2);
      CAPTURE(name);
      CHECK(pins.contains("(" + name + ","));
      ++count;
    }
  }
  CHECK(count > 90);
}

TEST_CASE("tables shorter than the host's work, with their missing fields as zero") {
  const Backend backend = Runtime(config_for("abi_shorter")).backend("abi_shorter");
  CHECK(relu_on(backend) == std::vector<float>{0, 0, 2});
  CHECK(backend.uses_host_memory());
  CHECK(backend.info().capabilities.at(0).tolerance == 0);
  CHECK(backend.info().devices.at(0).compute_units == 7);
  CHECK(backend.info().devices.at(0).memory_bytes == 0);
  CHECK(backend
            .prepare(AnyProblem::of<Relu>(
                {}, {Layout::dense(DType::f32, {3}), Layout::dense(DType::f32, {3})}))
            .workspace_bytes() == 0);

  Config config = config_for("abi_shorter");
  config.plugins["abi_shorter"]["cut"] = "device";
  CHECK_THROWS_WITH(Runtime(config), ContainsSubstring("it has no settings"));
}

TEST_CASE("tables longer than the host's work, with their extra fields ignored") {
  const Backend backend = Runtime(config_for("abi_longer")).backend("abi_longer");
  CHECK(relu_on(backend) == std::vector<float>{0, 0, 2});
  CHECK_FALSE(backend.uses_host_memory());
  CHECK(backend.info().capabilities.at(0).tolerance == 0.5);
  CHECK(backend.info().devices.at(0).memory_bytes == 9);
}

TEST_CASE("a table that stops short of a required field is refused by name") {
  const std::string table = GENERATE("backend", "capability", "kernel", "memory", "queue");
  Config config = config_for("abi_longer");
  config.plugins["abi_longer"]["cut"] = table;
  CHECK_THROWS_WITH(relu_on(Runtime(config).backend("abi_longer")),
                    ContainsSubstring(table == "kernel" ? "no kernel" : table + " table"));
}

// Hidden, because it needs clang: CTest runs it by its tag.
TEST_CASE("a plugin from clang with another standard library ABI loads and passes", "[.clang]") {
  const std::string binary = contents_of(GRAFT_TEST_PLUGIN_DIR "/graft-abi_clang.so");
  CHECK(binary.contains("clang version"));
  CHECK(binary.contains("__gnu_debug"));
  CHECK(!binary.contains("__cxx1112basic_string"));

  Config config = config_for("abi_clang");
  const check::Summary summary =
      check::run({.plugin = "abi_clang", .config = config, .only = "gemm/float32/13x17x19"});
  CHECK_THAT(summary.objections(), Catch::Matchers::Equals(std::vector<std::string>{}));

  // Texts and exceptions cross the boundary.
  CHECK(Runtime(config)
            .backend("abi_clang")
            .query(AnyProblem::example(info_of<Gemm>, DType::f64))
            .reason == "needs float32");
  config.plugins["abi_clang"]["parallel"] = "maybe";
  CHECK_THROWS_WITH(Runtime(config), ContainsSubstring("must be yes or no"));
}
