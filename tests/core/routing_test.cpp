#include "core/async_runtime.hpp"
#include "support/catch.hpp"

using namespace graft;
using Names = std::vector<std::string>;

namespace {

Runtime runtime_from(std::string_view text) {
  Config config = Config::parse(text, "graft.ini");
  config.plugin_path = {GRAFT_TEST_PLUGIN_DIR};
  return Runtime(config);
}

template <class C>
Names route_of(const Runtime& runtime) {
  Names names;
  for (const Backend& backend : runtime.route(info_of<C>)) {
    names.push_back(backend.name());
  }
  return names;
}

}  // namespace

TEST_CASE("a route covers its capability's gradients unless they have their own") {
  const Runtime runtime = runtime_from(
      "backends = reference\n[route]\nconvolution = async, reference\n"
      "convolution_data_gradient = reference\ntest.faulty_copy = async");
  CHECK(route_of<Sigmoid>(runtime) == Names{"reference"});
  CHECK(route_of<Convolution>(runtime) == Names{"async", "reference"});
  CHECK(route_of<ConvolutionFilterGradient>(runtime) == Names{"async", "reference"});
  CHECK(route_of<ConvolutionDataGradient>(runtime) == Names{"reference"});
  CHECK(route_of<test::FaultyCopy>(runtime) == Names{"async"});
}

TEST_CASE("only the backends that the config names are loaded") {
  const Runtime runtime = runtime_from("backends = reference");
  CHECK(runtime.backends().size() == 1);
  CHECK_THROWS_WITH(runtime.backend("async"), ContainsSubstring("the config does not name it"));
}

TEST_CASE("an absent optional backend is skipped with its section and routes") {
  const Runtime runtime = runtime_from(
      "backends = nowhere?, async?, reference\n[route]\ngemm = nowhere\n"
      "[plugin.nowhere]\nanything = 1\n[plugin.async]\npresent = no");
  CHECK(runtime.report().config.backends == Names{"reference"});
  CHECK(route_of<Gemm>(runtime) == Names{"reference"});
  CHECK(runtime.report().plugins[0].status == PluginStatus::missing);
  CHECK(runtime.report().plugins[1].status == PluginStatus::unavailable);
  CHECK(runtime.report().plugins[1].reason == "no test device is plugged in");
}

TEST_CASE("a backend that must load and cannot is an error, never a fallback") {
  CHECK_THROWS_WITH(
      runtime_from("backends = async, reference\n[plugin.async]\npresent = no"),
      ContainsSubstring("graft.ini:1: backend \"async\" cannot load: no test device") &&
          ContainsSubstring("test-plugins"));
  CHECK_THROWS_WITH(runtime_from("backends = reference\n[route]\ngemm = refrence"),
                    ContainsSubstring("graft.ini:3") && ContainsSubstring("mean \"reference\"?"));
  CHECK_THROWS_WITH(runtime_from("backends = nowhere?"),
                    ContainsSubstring("no listed backend can load"));
}

TEST_CASE("a wrong setting is an error even for an optional backend") {
  CHECK_THROWS_WITH(runtime_from("backends = async?, reference\n[plugin.async]\npresent = maybe"),
                    "graft.ini:3: present is \"maybe\", but must be yes or no");
  CHECK_THROWS_WITH(runtime_from("backends = async?, reference\n[plugin.async]\npresnet = no"),
                    ContainsSubstring("graft.ini:3") && ContainsSubstring("mean \"present\"?"));
}
