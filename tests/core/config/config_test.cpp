#include <graft/core/config.hpp>

#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace {

using graft::Config;
using graft::test::ScopedVariable;
using graft::test::ScratchFolder;
using Names = std::vector<std::string>;
using Paths = std::vector<std::filesystem::path>;
using namespace std::string_literals;

Config parse(const std::string& text) { return Config::parse(text, "/site/graft.ini"); }

template <class Action>
std::string refusal_of(const Action& action) {
  try {
    action();
  } catch (const graft::ConfigError& error) {
    return error.what();
  }
  return "accepted";
}

std::string refusal(const std::string& text) {
  return refusal_of([&] { parse(text); });
}

}  // namespace

TEST_CASE("a file as people type or save it means the same as a clean one") {
  const std::string text = GENERATE(
      "backends = cuda?, native\nthreads = 2\nplugin_path = my plugins\nlower = lrn\nlog = info\n"
      "[route]\ngemm = blas, native\n[plugin.opencl]\ndevice = Iris\n"s,
      "\xEF\xBB\xBF"
      "backends = cuda?, native\r\nthreads = 2\r\nplugin_path = my plugins\r\nlower = lrn\r\n"
      "log = info\r\n\r\n[route]\r\ngemm = blas, native\r\n[plugin.opencl]\r\ndevice = Iris"s,
      "Backends=CUDA?,Native\rTHREADS=2\rPlugin_Path=my plugins\rLower=LRN\rLog=INFO\r"
      "[Route]\rGEMM=BLAS,Native\r[Plugin.OpenCL]\rDevice=Iris\r"s,
      "\t backends\t=\tcuda? ,\tnative ,\n threads = 2, \nplugin_path = my plugins ,\nlower = "
      "lrn,\n"
      "log = info\t\n  [ route ] \n\tgemm = blas,native,\n[plugin.opencl]\n device =  Iris \n"s,
      "backends = \"cuda?\", 'native'\nthreads = \"2\"\nplugin_path = 'my plugins'\nlower = 'lrn'\n"
      "log = \"info\"\n[route]\ngemm = \"blas, native\"\n[plugin.opencl]\ndevice = \"Iris\",\n"s,
      "# it's mine\n; threads = 9\nbackends = cuda?, native; a = b\nthreads = 2#two\n"
      "plugin_path = my plugins ; \"here\nlower = lrn ;why\nlog = info;all\n[route] # [own]\n"
      "gemm = blas, native # it's fast\n[plugin.opencl];one\ndevice = \"Iris\"# first\n"s,
      "route.gemm = blas, native\nplugin.opencl.device = Iris\nlog = info\nlower = lrn\n"
      "plugin_path = my plugins\nthreads\u00A0=\u00A02\nbackends = cuda?, native\n"s);
  CAPTURE(text);
  const Config config = parse(text);
  CHECK(config.backends == Names{"cuda?", "native"});
  CHECK(config.threads == 2);
  CHECK(config.plugin_path == Paths{"/site/my plugins"});
  CHECK(config.lower == Names{"lrn"});
  CHECK(config.log == graft::LogLevel::info);
  CHECK(config.routes == decltype(config.routes){{"gemm", {"blas", "native"}}});
  CHECK(config.plugins == decltype(config.plugins){{"opencl", {{"device", "Iris"}}}});
}

TEST_CASE("an empty file gives the defaults") {
  const Config config = parse("");
  CHECK(config.backends == Names{"native"});
  CHECK(config.threads == 0);
  CHECK(config.log == graft::LogLevel::off);
  CHECK(config.origin_of("backends") == "default");
}

TEST_CASE("paths keep their characters, and start from the file's folder") {
  const ScopedVariable home("HOME", "/home/ada");
  const Config config = parse(
      "plugin_path = /opt/C#/Plug;ins\nplugin_path = \"a # b\"\nplugin_path = Zoë's a=b # c\n"
      "plugin_path =\nplugin_path = \"\"\nplugin_path = ~/mine\ncache_dir = cache\nlog_file = "
      "a.log");
  CHECK(config.plugin_path ==
        Paths{"/opt/C#/Plug;ins", "/site/a # b", "/site/Zoë's a=b", "/home/ada/mine"});
  CHECK(config.cache_dir == "/site/cache");
  CHECK(config.log_file == "/site/a.log");
}

TEST_CASE("every setting knows its line") {
  const Config config = Config::parse(
      "plugin_path = a\n\nplugin_path = b\n[route]\ngemm = blas\n[plugin.blas]\n# none\nsize = 1",
      "graft.ini");
  CHECK(config.origins == decltype(config.origins){{"plugin_path", "graft.ini:1, graft.ini:3"},
                                                   {"route.gemm", "graft.ini:5"},
                                                   {"plugin.blas", "graft.ini:6"},
                                                   {"plugin.blas.size", "graft.ini:8"}});
}

TEST_CASE("a wrong line is refused with its file, its number and the cause") {
  const auto [lines, cause] = GENERATE(table<std::string, std::string>({
      {"\nbackend = native", R"(unknown key "backend"; did you mean "backends"?)"},
      {"\ncolour = red", "the choices are backends, threads"},
      {"threads = 1\nThreads = 1", R"(repeated key "threads", first set at /site/graft.ini:1)"},
      {"route.gemm = a\nroute.GEMM = b", R"(repeated key "route.gemm")"},
      {"\nbackends = native, Native?", R"("native" is listed twice)"},
      {"\nbackends = , # none", "needs at least one backend"},
      {"\nbackends = cuda native", "commas between them"},
      {"\nbackends = cuda;native", "put commas between names"},
      {"\nbackends = ../evil", R"("../evil" is not a name)"},
      {"\nbackends = ?", R"("?" is not a name)"},
      {"\nlog = inof", R"(did you mean "info"?)"},
      {"\nthreads: 2", R"(expected "key = value", not "threads: 2")"},
      {"\nthreads # = 2", R"(expected "key = value")"},
      {"\n= 2", R"(expected "key = value")"},
      {"\ncache_dir = \"a", "a quote is not closed"},
      {"\nbackends = \"native", "a quote is not closed"},
      {"\nplugin_path = \"a\", \"b\"", "text follows the closing quote"},
      {"\nplugin_path = “my plugins”", "use straight quotes"},
      {"\n[routes]", R"(unknown section [routes]; did you mean "route"?)"},
      {"\n[plugins.cuda]", R"(did you mean "plugin.cuda"?)"},
      {"\n[plugin]", "plugin.NAME"},
      {"\n[plugin.]", "plugin.NAME"},
      {"\n[]", "unknown section []"},
      {"\n[", R"(ends with "]")"},
      {"\nversion https://git-lfs.github.com/spec/v1", "run git lfs pull"},
      {"\nlower = " + std::string(32768, 'a'), "the limit of 32 KiB"},
      {"[route]\nthreads = 2", "threads belongs above the first [section]"},
  }));
  CHECK_THAT(refusal(lines), ContainsSubstring("/site/graft.ini:2: ") && ContainsSubstring(cause));
}

TEST_CASE("threads takes only a whole number in range") {
  const std::string number =
      GENERATE("", "0", "-1", "2.5", "two", "2 3", "1,000", "0x2", "4097", "18446744073709551618");
  CHECK(refusal("threads = " + number) ==
        "/site/graft.ini:1: threads takes a whole number from 1 to 4096, not \"" + number + '"');
}

TEST_CASE("UTF-16 is refused, with or without a byte-order mark") {
  const std::string text = GENERATE("\xFF\xFE#\0\n\0"s, "\xFE\xFF\0#\0\n"s, "#\0 \0"s, "\0\n\0#"s);
  CHECK(refusal(text) == "/site/graft.ini:1: the file is UTF-16 or binary; save it as UTF-8 text");
}

TEST_CASE("a file that is missing, a folder or too large is refused") {
  const ScratchFolder folder;
  const auto refusal_for = [](const std::filesystem::path& file) {
    return refusal_of([&] { Config::from_file(file); });
  };
  CHECK_THAT(refusal_for(folder.path() / "none.ini"),
             ContainsSubstring("none.ini\": No such file"));
  CHECK_THAT(refusal_for(folder.path()), ContainsSubstring("Is a directory"));
  CHECK(refusal_for(folder.write("full.ini", std::string(262144, '#'))) == "accepted");
  CHECK_THAT(refusal_for(folder.write("over.ini", std::string(262145, '#'))),
             ContainsSubstring("larger than 256 KiB"));
}

TEST_CASE("flags beat variables, which beat the file") {
  const ScratchFolder folder;
  const auto file = folder.write("a.ini", "backends = a\nthreads = 1\n[route]\ngemm = b\n");
  const ScopedVariable named("GRAFT_CONFIG", file.string());
  const ScopedVariable empty("GRAFT_BACKENDS", "");
  CHECK(Config::load().backends == Names{"a"});
  CHECK(Config::load().routes.size() == 1);
  CHECK(Config::load({.config = folder.write("b.ini", "threads = 5")}).threads == 5);

  const ScopedVariable backends("GRAFT_BACKENDS", "C, d?");
  const ScopedVariable threads("GRAFT_THREADS", "3");
  const Config by_variables = Config::from_file(file);
  CHECK(by_variables.backends == Names{"c", "d?"});
  CHECK(by_variables.threads == 3);
  CHECK(by_variables.routes.empty());
  CHECK(by_variables.origins ==
        decltype(Config::origins){{"backends", "GRAFT_BACKENDS"}, {"threads", "GRAFT_THREADS"}});
  CHECK(parse("").threads == 0);

  const Config by_flags = Config::load({.backends = "e", .threads = "4"});
  CHECK(by_flags.backends == Names{"e"});
  CHECK(by_flags.threads == 4);
  CHECK(by_flags.origin_of("threads") == "--threads");

  const ScopedVariable wrong("GRAFT_THREADS", "-3");
  CHECK_THAT(refusal_of([] { Config::load(); }), ContainsSubstring("GRAFT_THREADS: threads takes"));
}

TEST_CASE("GRAFT_PLUGIN_PATH follows the file's folders, and an empty entry is no folder") {
  const ScratchFolder folder;
  const ScopedVariable path("GRAFT_PLUGIN_PATH", ":/one::/two words:");
  const auto file = folder.write("a.ini", "plugin_path = mine");
  const Config config = Config::from_file(file);
  CHECK(config.plugin_path == Paths{folder.path() / "mine", "/one", "/two words"});
  CHECK(config.origin_of("plugin_path") == file.string() + ":1, GRAFT_PLUGIN_PATH");
}

TEST_CASE("the cache is in the user's cache folder, or nowhere") {
  const auto cache_with = [](const std::optional<std::string>& xdg_value,
                             const std::optional<std::string>& home_value) {
    const ScopedVariable xdg("XDG_CACHE_HOME", xdg_value);
    const ScopedVariable home("HOME", home_value);
    return Config::load().cache_dir;
  };
  CHECK(cache_with("/fast", "/home/ada") == "/fast/graft");
  CHECK(cache_with("relative", "/home/ada") == "/home/ada/.cache/graft");
  CHECK(cache_with({}, {}).empty());
  const ScratchFolder folder;
  CHECK(Config::from_file(folder.write("a.ini", "cache_dir =")).cache_dir.empty());
}
